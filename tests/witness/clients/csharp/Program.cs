using Shop;

using var http = new HttpClient { BaseAddress = new Uri(Environment.GetEnvironmentVariable("API_URL")!) };
var client = new ShopClient(http);

var buyer = await client.GetCustomerAsync(7);
Console.WriteLine($"{buyer.Name}, {buyer.City} {buyer.PostalCode}");

foreach (var order in await client.GetOrdersAsync(2))
{
    Console.WriteLine(order.Status == OrderStatus.Cancelled
        ? $"order {order.Id} was cancelled"
        : $"order {order.Id} leaves {order.Warehouse.City} with a card: {order.GiftMsg}");
}

var products = await client.GetProductsAsync(2);
products.ForEach(p => Console.WriteLine($"{p.Name} costs {p.PriceCents}"));

var placed = await client.CreateOrderAsync(new NewOrder { CustomerId = buyer.Id, GiftMsg = "Enjoy" });
Console.WriteLine($"placed order {placed.Id} with a card: {placed.GiftMsg}");
