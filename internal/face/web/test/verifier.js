// Bundled as the page is, to put the shared vectors to the page's own hashes and signatures.
export { base64, blake3, hex, sha256 } from "../src/primitives.ts";
export { formatValue, parseValue, verifyHere } from "../src/sdk.ts";
