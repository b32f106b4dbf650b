import 'dart:io';

import '../lib/models.dart';
import '../lib/shop_api.dart';

Future<void> main() async {
  final api = ShopApi(Platform.environment['API_URL']!);

  final buyer = await api.getCustomer(7);
  print('${buyer.name}, ${buyer.city} ${buyer.postalCode}');

  for (final order in await api.listOrders(perPage: 2)) {
    if (order.status == OrderStatus.cancelled) {
      print('order ${order.id} was cancelled');
    } else {
      print('order ${order.id} leaves ${order.warehouse.city} with a card: ${order.giftMsg}');
    }
  }

  for (final item in await api.listProducts(perPage: 2)) {
    print('${item.name} costs ${item.priceCents}');
  }

  final placed = await api.createOrder(customerId: buyer.id, giftMsg: 'Enjoy');
  print('placed order ${placed.id} with a card: ${placed.giftMsg}');
  api.close();
}
