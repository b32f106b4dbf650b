<?php

declare(strict_types=1);

namespace Shop;

final class Client
{
    public function __construct(private readonly string $baseUrl)
    {
    }

    public function getCustomer(int $id): Customer
    {
        return Customer::fromArray($this->request('GET', "/customers/{$id}"));
    }

    public function listProducts(int $perPage): array
    {
        return $this->request('GET', '/products?' . http_build_query(['per_page' => $perPage]));
    }

    public function listOrders(int $perPage): array
    {
        return $this->request('GET', '/orders?' . http_build_query(['per_page' => $perPage]));
    }

    public function createOrder(int $customerId, string $giftMsg): array
    {
        return $this->request('POST', '/orders', ['customer_id' => $customerId, 'gift_msg' => $giftMsg]);
    }

    private function request(string $method, string $path, ?array $body = null): array
    {
        $context = stream_context_create(['http' => [
            'method' => $method,
            'header' => 'Content-Type: application/json',
            'content' => $body === null ? '' : json_encode($body),
        ]]);

        return json_decode(file_get_contents($this->baseUrl . $path, false, $context), true, flags: JSON_THROW_ON_ERROR);
    }
}
