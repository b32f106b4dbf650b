package shop;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;

public class ShopClient {
    private final HttpClient http = HttpClient.newHttpClient();
    private final ObjectMapper mapper = new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    private final String baseUrl;

    public ShopClient(String baseUrl) {
        this.baseUrl = baseUrl;
    }

    public Customer getCustomer(long id) throws IOException, InterruptedException {
        return mapper.readValue(send(request("/customers/" + id).GET()), Customer.class);
    }

    public List<Product> listProducts(int perPage) throws IOException, InterruptedException {
        String body = send(request("/products?per_page=" + perPage).GET());
        return mapper.readValue(body, new TypeReference<List<Product>>() {});
    }

    public List<Order> listOrders(int perPage) throws IOException, InterruptedException {
        String body = send(request("/orders?per_page=" + perPage).GET());
        return mapper.readValue(body, new TypeReference<List<Order>>() {});
    }

    public Order createOrder(NewOrder order) throws IOException, InterruptedException {
        var json = HttpRequest.BodyPublishers.ofString(mapper.writeValueAsString(order));
        return mapper.readValue(send(request("/orders").POST(json)), Order.class);
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(baseUrl + path)).header("Content-Type", "application/json");
    }

    private String send(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<String> response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 400) {
            throw new IOException(response.uri() + " answered " + response.statusCode());
        }
        return response.body();
    }
}
