// What a page holds before its script runs: the libraries that it loads, and what the server tells it.

type Trace = import("plotly.js-dist-min").Data;
type PlotLayout = Partial<import("plotly.js-dist-min").Layout>;
type PlotAxis = Partial<import("plotly.js-dist-min").LayoutAxis>;

declare function SwaggerUIBundle(options: {
  url: string | undefined;
  domNode: HTMLElement;
  filter: boolean;
  validatorUrl: null;
  defaultModelsExpandDepth: number;
  requestInterceptor: (request: { headers: Record<string, string> }) => object;
}): void;

/** Each page adds its own to these. */
interface Start {
  user: string;
  administrator: boolean;
  rate_colours: string[];
}
