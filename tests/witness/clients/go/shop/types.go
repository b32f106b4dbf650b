package shop

type Customer struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	Email      string `json:"email"`
	City       string `json:"city"`
	PostalCode string `json:"postal_code"`
}

type Product struct {
	SKU        string `json:"sku"`
	Name       string `json:"name"`
	PriceCents int    `json:"price_cents"`
}

type Warehouse struct {
	Code string `json:"code"`
	City string `json:"city"`
}

type OrderStatus string

const (
	StatusPending   OrderStatus = "pending"
	StatusShipped   OrderStatus = "shipped"
	StatusCancelled OrderStatus = "cancelled"
)

type Order struct {
	ID         int         `json:"id"`
	CustomerID int         `json:"customer_id"`
	Status     OrderStatus `json:"status"`
	GiftMsg    string      `json:"gift_msg"`
	Warehouse  Warehouse   `json:"warehouse"`
}

type CreateOrderRequest struct {
	CustomerID int    `json:"customer_id"`
	GiftMsg    string `json:"gift_msg,omitempty"`
}
