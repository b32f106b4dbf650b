use serde::{Deserialize, Serialize};
use ureq::Error;

#[derive(Deserialize)]
pub struct Customer {
    pub id: u64,
    pub name: String,
    pub city: String,
    pub postal_code: String,
}

#[derive(Deserialize)]
pub struct Product {
    pub name: String,
    pub price_cents: u32,
}

#[derive(Deserialize)]
pub struct Warehouse {
    pub city: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OrderStatus {
    Pending,
    Shipped,
    Cancelled,
}

#[derive(Deserialize)]
pub struct Order {
    pub id: u64,
    pub status: OrderStatus,
    #[serde(default)]
    pub gift_msg: String,
    pub warehouse: Warehouse,
}

#[derive(Serialize)]
struct NewOrder<'a> {
    customer_id: u64,
    gift_msg: &'a str,
}

pub struct Shop {
    pub base_url: String,
}

impl Shop {
    pub fn customer(&self, id: u64) -> Result<Customer, Error> {
        let url = format!("{}/customers/{id}", self.base_url);
        ureq::get(url).call()?.body_mut().read_json()
    }

    pub fn products(&self, per_page: u32) -> Result<Vec<Product>, Error> {
        let request =
            ureq::get(format!("{}/products", self.base_url)).query("per_page", per_page.to_string());
        request.call()?.body_mut().read_json()
    }

    pub fn orders(&self, per_page: u32) -> Result<Vec<Order>, Error> {
        let url = format!("{}/orders?per_page={per_page}", self.base_url);
        let orders: Vec<Order> = ureq::get(url).call()?.body_mut().read_json()?;
        Ok(orders)
    }

    pub fn place_order(&self, customer_id: u64, gift_msg: &str) -> Result<Order, Error> {
        let order = NewOrder { customer_id, gift_msg };
        ureq::post(format!("{}/orders", self.base_url)).send_json(&order)?.body_mut().read_json()
    }
}
