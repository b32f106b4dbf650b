# frozen_string_literal: true

require_relative "lib/shop"

client = Shop::Client.new(ENV.fetch("API_URL"))

customer = client.customer(7)
puts "#{customer['name']}, #{customer['city']} #{customer['postal_code']}"

client.orders(per_page: 2).each do |order|
  if order.cancelled?
    puts "order #{order.id} was cancelled"
  else
    puts "order #{order.id} leaves #{order.warehouse['city']} with a card: #{order.gift_msg}"
  end
end

client.products(per_page: 2).each { |product| puts "#{product['name']} costs #{product['price_cents']}" }

placed = client.create_order(customer_id: customer["id"], gift_msg: "Enjoy")
puts "placed order #{placed.id} with a card: #{placed.gift_msg}"
