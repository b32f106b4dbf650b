package shop;

import com.fasterxml.jackson.annotation.JsonProperty;

public record Product(String sku, String name, @JsonProperty("price_cents") int priceCents) {}
