using System.Net.Http.Json;
using System.Text;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace Shop;

public class ShopClient(HttpClient http)
{
    private static readonly JsonSerializerOptions Options = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
        Converters = { new JsonStringEnumConverter(JsonNamingPolicy.SnakeCaseLower) },
    };

    public async Task<Customer> GetCustomerAsync(int id) =>
        await http.GetFromJsonAsync<Customer>($"customers/{id}", Options) ?? throw new JsonException();

    public async Task<List<Product>> GetProductsAsync(int perPage) =>
        await http.GetFromJsonAsync<List<Product>>($"products?per_page={perPage}", Options) ?? [];

    public async Task<List<Order>> GetOrdersAsync(int perPage)
    {
        var orders = await http.GetFromJsonAsync<List<Order>>($"orders?per_page={perPage}", Options);
        return orders ?? [];
    }

    public async Task<Order> CreateOrderAsync(NewOrder order)
    {
        using var content = new StringContent(JsonSerializer.Serialize(order, Options), Encoding.UTF8, "application/json");
        using var response = await http.PostAsync("orders", content);
        response.EnsureSuccessStatusCode();
        return await response.Content.ReadFromJsonAsync<Order>(Options) ?? throw new JsonException();
    }
}
