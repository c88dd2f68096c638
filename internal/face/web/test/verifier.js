// Bundled as the page is, to put the shared vectors to the verifier in a browser.
export { base64, formatValue, parseValue, verify } from "../src/sdk.ts";
