package shop;

import com.fasterxml.jackson.annotation.JsonProperty;

public record Order(long id, Status status, @JsonProperty("gift_msg") String giftMsg, Warehouse warehouse) {
    public record Warehouse(String code, String city) {}

    public enum Status {
        @JsonProperty("pending") PENDING,
        @JsonProperty("shipped") SHIPPED,
        @JsonProperty("cancelled") CANCELLED
    }
}
