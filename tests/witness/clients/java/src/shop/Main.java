package shop;

public class Main {
    public static void main(String[] args) throws Exception {
        var client = new ShopClient(System.getenv("API_URL"));

        var buyer = client.getCustomer(7);
        System.out.println(buyer.getName() + ", " + buyer.getCity() + " " + buyer.getPostalCode());

        client.listOrders(2).stream().map(Main::summary).forEach(System.out::println);
        client.listProducts(2).forEach(item -> System.out.println(item.name() + " costs " + item.priceCents()));

        Order placed = client.createOrder(new NewOrder(buyer.getId(), "Enjoy"));
        System.out.println("placed order " + placed.id() + " with a card: " + placed.giftMsg());
    }

    private static String summary(Order order) {
        return switch (order.status()) {
            case CANCELLED -> "order " + order.id() + " was cancelled";
            default -> "order " + order.id() + " leaves " + order.warehouse().city() + " with a card: " + order.giftMsg();
        };
    }
}
