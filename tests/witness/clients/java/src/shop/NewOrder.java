package shop;

import com.fasterxml.jackson.annotation.JsonProperty;

public record NewOrder(@JsonProperty("customer_id") long customerId, @JsonProperty("gift_msg") String giftMsg) {}
