<?php

declare(strict_types=1);

namespace Shop;

final class Customer
{
    public function __construct(
        public readonly int $id,
        public readonly string $name,
        public readonly string $city,
        public readonly string $postalCode,
    ) {
    }

    public static function fromArray(array $data): self
    {
        return new self($data['id'], $data['name'], $data['city'], $data['postal_code']);
    }
}
