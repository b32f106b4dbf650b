import 'dart:convert';
import 'dart:io';

import 'models.dart';

class ShopApi {
  ShopApi(this.baseUrl);

  final String baseUrl;
  final _http = HttpClient();

  Future<Customer> getCustomer(int id) async {
    final json = await _send('GET', Uri.parse('$baseUrl/customers/$id'));
    return Customer.fromJson(json);
  }

  Future<List<Product>> listProducts({int perPage = 20}) async {
    final uri = Uri.parse('$baseUrl/products').replace(queryParameters: {'per_page': '$perPage'});
    final items = await _send('GET', uri) as List;
    return items.map((item) => Product.fromJson(item)).toList();
  }

  Future<List<Order>> listOrders({int perPage = 20}) async {
    final items = await _send('GET', Uri.parse('$baseUrl/orders?per_page=$perPage')) as List;
    return items.map((item) => Order.fromJson(item)).toList();
  }

  Future<Order> createOrder({required int customerId, String? giftMsg}) async {
    final json = await _send('POST', Uri.parse('$baseUrl/orders'), {'customer_id': customerId, 'gift_msg': giftMsg});
    return Order.fromJson(json);
  }

  void close() => _http.close();

  Future<dynamic> _send(String method, Uri uri, [Object? body]) async {
    final request = await _http.openUrl(method, uri);
    if (body != null) {
      final bytes = utf8.encode(jsonEncode(body));
      request
        ..headers.contentType = ContentType.json
        ..contentLength = bytes.length
        ..add(bytes);
    }
    final response = await request.close();
    if (response.statusCode >= 400) throw HttpException('status ${response.statusCode}', uri: uri);
    return jsonDecode(await utf8.decodeStream(response));
  }
}
