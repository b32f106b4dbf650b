mod api;

use api::{OrderStatus, Product, Shop};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shop = Shop { base_url: std::env::var("API_URL")? };

    let buyer = shop.customer(7)?;
    println!("{}, {} {}", buyer.name, buyer.city, buyer.postal_code);

    for order in shop.orders(2)? {
        match order.status {
            OrderStatus::Cancelled => println!("order {} was cancelled", order.id),
            _ => {
                println!("order {} leaves {} with a card: {}", order.id, order.warehouse.city, order.gift_msg)
            }
        }
    }

    for Product { name, price_cents } in shop.products(2)? {
        println!("{name} costs {price_cents}");
    }

    let placed = shop.place_order(buyer.id, "Enjoy")?;
    println!("placed order {} with a card: {}", placed.id, placed.gift_msg);
    Ok(())
}
