# frozen_string_literal: true

require "json"
require "net/http"

module Shop
  class Order
    attr_reader :id, :status, :gift_msg, :warehouse

    def initialize(attributes)
      @id = attributes["id"]
      @status = attributes["status"]
      @gift_msg = attributes["gift_msg"]
      @warehouse = attributes["warehouse"]
    end

    def cancelled?
      status == "cancelled"
    end
  end

  class Client
    def initialize(base_url)
      @base_url = base_url
    end

    def customer(id)
      get("/customers/#{id}")
    end

    def products(per_page: 20)
      get("/products", per_page: per_page)
    end

    def orders(per_page: 20)
      get("/orders", per_page: per_page).map { |attributes| Order.new(attributes) }
    end

    def create_order(customer_id:, gift_msg: nil)
      Order.new(post("/orders", customer_id: customer_id, gift_msg: gift_msg))
    end

    private

    def get(path, params = {})
      parse(Net::HTTP.get_response(URI("#{@base_url}#{path}?#{URI.encode_www_form(params)}")))
    end

    def post(path, body)
      parse(Net::HTTP.post(URI("#{@base_url}#{path}"), body.to_json, "Content-Type" => "application/json"))
    end

    def parse(response)
      response.error! unless response.is_a?(Net::HTTPSuccess)
      JSON.parse(response.body)
    end
  end
end
