namespace Shop;

public class Customer
{
    public int Id { get; set; }
    public string Name { get; set; } = "";
    public string Email { get; set; } = "";
    public string City { get; set; } = "";
    public string PostalCode { get; set; } = "";
}

public record Product(string Sku, string Name, int PriceCents);

public record Warehouse(string Code, string City);

public enum OrderStatus
{
    Pending,
    Shipped,
    Cancelled,
}

public record Order(int Id, int CustomerId, OrderStatus Status, string GiftMsg, Warehouse Warehouse);

public class NewOrder
{
    public required int CustomerId { get; init; }
    public string? GiftMsg { get; init; }
}
