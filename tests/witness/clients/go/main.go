package main

import (
	"fmt"
	"log"
	"os"

	"example.com/report/shop"
)

func main() {
	if err := report(&shop.Client{BaseURL: os.Getenv("API_URL")}); err != nil {
		log.Fatal(err)
	}
}

func report(client *shop.Client) error {
	c, err := client.GetCustomer(7)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %s %s\n", c.Name, c.City, c.PostalCode)

	orders, err := client.ListOrders(2)
	if err != nil {
		return err
	}
	for _, o := range orders {
		if o.Status == shop.StatusCancelled {
			fmt.Printf("order %d was cancelled\n", o.ID)
			continue
		}
		fmt.Printf("order %d leaves %s with a card: %s\n", o.ID, o.Warehouse.City, o.GiftMsg)
	}

	products, err := client.ListProducts(2)
	if err != nil {
		return err
	}
	for _, p := range products {
		fmt.Printf("%s costs %d\n", p.Name, p.PriceCents)
	}

	placed, err := client.CreateOrder(shop.CreateOrderRequest{CustomerID: c.ID, GiftMsg: "Enjoy"})
	if err != nil {
		return err
	}
	fmt.Printf("placed order %d with a card: %s\n", placed.ID, placed.GiftMsg)
	return nil
}
