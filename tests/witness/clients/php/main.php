<?php

declare(strict_types=1);

require __DIR__ . '/src/Customer.php';
require __DIR__ . '/src/Client.php';

$client = new Shop\Client(getenv('API_URL'));

$buyer = $client->getCustomer(7);
echo "{$buyer->name}, {$buyer->city} {$buyer->postalCode}\n";

foreach ($client->listOrders(2) as $order) {
    if ($order['status'] === 'cancelled') {
        echo "order {$order['id']} was cancelled\n";
    } else {
        echo "order {$order['id']} leaves {$order['warehouse']['city']} with a card: {$order['gift_msg']}\n";
    }
}

foreach ($client->listProducts(2) as $product) {
    echo "{$product['name']} costs {$product['price_cents']}\n";
}

$placed = $client->createOrder($buyer->id, 'Enjoy');
echo "placed order {$placed['id']} with a card: {$placed['gift_msg']}\n";
