// The browsable description of the API. Its requests go out under the user's own session.

import { csrfHeader } from "../../shared/core/api.js";
import { byId } from "../../shared/core/find.js";

document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
SwaggerUIBundle({
  url: byId("docs").dataset.schema,
  domNode: byId("docs"),
  filter: true, // it draws only the routes that are in view, so the browser's own search misses the rest
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, ...csrfHeader() } }),
});
