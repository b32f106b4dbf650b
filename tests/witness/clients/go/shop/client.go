// Package shop is a client of the shop's API.
package shop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
)

type Client struct {
	BaseURL string
}

func (c *Client) do(method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	req, err := http.NewRequest(method, c.BaseURL+path, &body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= 400 {
		return fmt.Errorf("%s %s: %s", method, path, resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(out)
}

func (c *Client) GetCustomer(id int) (*Customer, error) {
	var customer Customer
	if err := c.do(http.MethodGet, fmt.Sprintf("/customers/%d", id), nil, &customer); err != nil {
		return nil, err
	}
	return &customer, nil
}

func (c *Client) ListProducts(perPage int) ([]Product, error) {
	query := url.Values{}
	query.Set("per_page", strconv.Itoa(perPage))
	var products []Product
	err := c.do(http.MethodGet, "/products?"+query.Encode(), nil, &products)
	return products, err
}

func (c *Client) ListOrders(perPage int) ([]Order, error) {
	query := url.Values{}
	query.Set("per_page", strconv.Itoa(perPage))
	var orders []Order
	err := c.do(http.MethodGet, "/orders?"+query.Encode(), nil, &orders)
	return orders, err
}

func (c *Client) CreateOrder(request CreateOrderRequest) (*Order, error) {
	var order Order
	if err := c.do(http.MethodPost, "/orders", request, &order); err != nil {
		return nil, err
	}
	return &order, nil
}
