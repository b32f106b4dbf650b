class Customer {
  const Customer({required this.id, required this.name, required this.city, required this.postalCode});

  factory Customer.fromJson(Map<String, dynamic> json) => Customer(
    id: json['id'] as int,
    name: json['name'] as String,
    city: json['city'] as String,
    postalCode: json['postal_code'] as String,
  );

  final int id;
  final String name;
  final String city;
  final String postalCode;
}

class Product {
  Product.fromJson(Map<String, dynamic> json) : name = json['name'], priceCents = json['price_cents'];

  final String name;
  final int priceCents;
}

class Warehouse {
  Warehouse.fromJson(Map<String, dynamic> json) : code = json['code'], city = json['city'];

  final String code;
  final String city;
}

enum OrderStatus { pending, shipped, cancelled }

class Order {
  const Order({required this.id, required this.status, required this.warehouse, this.giftMsg});

  factory Order.fromJson(Map<String, dynamic> json) => Order(
    id: json['id'] as int,
    status: OrderStatus.values.byName(json['status'] as String),
    warehouse: Warehouse.fromJson(json['warehouse'] as Map<String, dynamic>),
    giftMsg: json['gift_msg'] as String?,
  );

  final int id;
  final OrderStatus status;
  final Warehouse warehouse;
  final String? giftMsg;
}
