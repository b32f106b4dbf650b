import axios from "axios";
import camelcaseKeys from "camelcase-keys";
import snakecaseKeys from "snakecase-keys";

export const http = axios.create({ baseURL: process.env.API_URL });

http.interceptors.request.use((config) => {
  if (config.params) config.params = snakecaseKeys(config.params);
  if (config.data) config.data = snakecaseKeys(config.data);
  return config;
});

http.interceptors.response.use((response) => {
  response.data = camelcaseKeys(response.data, { deep: true });
  return response;
});
