// Sends an app's uncaught exception by OTLP. Load it with `node --import`.
const attribute = (key, stringValue) => ({ key, value: { stringValue } });

process.once("uncaughtException", async (error) => {
  console.error(error);
  process.exitCode = 1;
  const resource = { attributes: [attribute("service.name", process.env.OTEL_SERVICE_NAME)] };
  const attributes = [
    attribute("exception.type", error.name),
    attribute("exception.message", error.message),
    attribute("exception.stacktrace", error.stack),
  ];
  await fetch(process.env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${process.env.THYMUS_TOKEN}` },
    body: JSON.stringify({ resourceLogs: [{ resource, scopeLogs: [{ logRecords: [{ attributes }] }] }] }),
  });
});
