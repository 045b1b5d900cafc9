// The entry point of the dashboard's script in the browser. scripts/bundle.mjs bundles it, and index.html loads it.
import { render } from "preact";
import { App } from "./app.tsx";

render(<App />, document.body);
