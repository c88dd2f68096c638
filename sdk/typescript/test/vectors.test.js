import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { FormatError, formatToken, formatValue, parseToken, parseValue, verify } from "../dist/index.js";
import { parseWhen } from "../dist/time.js";

const vectors = new URL("../../../test/vectors/testdata/", import.meta.url);
const load = (name) => JSON.parse(readFileSync(new URL(name, vectors), "utf8"));

for (const file of readdirSync(new URL("checks", vectors))) {
  for (const { name, proof, trust, question, require, now, expect } of load(`checks/${file}`)) {
    test(`${file}: ${name}`, () => {
      const value = question.value === undefined ? undefined : parseValue(question.value);
      const check = () => verify(Buffer.from(proof, "base64"), trust, { ...question, value, require, now });
      if (expect.error) return assert.throws(check, { name: "FormatError", message: new RegExp(`^malformed ${expect.error}`) });
      const report = check();
      assert.equal(report.verdict, expect.verdict);
      const results = report.results.map((result) => ({
        token: result.token,
        verdict: result.verdict,
        rungs: Object.fromEntries(result.rungs.map(({ rung, status }) => [rung, status])),
        ...("value" in result && { value: formatValue(result.value) }),
        ...(result.outcome && { outcome: result.outcome }),
      }));
      assert.deepEqual(results, expect.results ?? []);
    });
  }
}

const readers = {
  tokens: (text) => formatToken(parseToken(text)),
  values: (text) => formatValue(parseValue(text)),
  times: (text) => parseWhen(text).join(" "),
};
for (const [group, texts] of Object.entries(load("texts.json"))) {
  test(group, () => {
    for (const { text, means } of texts) {
      if (means === undefined) assert.throws(() => readers[group](text), FormatError, text);
      else assert.equal(readers[group](text), means);
    }
  });
}

test("a mistake in the question is an error, and never an easier check", () => {
  const { proof, trust } = load("checks/verdict.json")[0];
  for (const options of [{ subjct: "a" }, { require: ["sorce"] }, { at: "" }, { token: "" }, { max_age_seconds: NaN }, { value: NaN }]) {
    // @ts-expect-error: the types refuse some of these too
    assert.throws(() => verify(Buffer.from(proof, "base64"), trust, options), FormatError);
  }
});

test("a device's records are never accepted, even with an author line", () => {
  const { proof, trust } = load("checks/verdict.json")[0];
  const devices = [...trust.matchAll(/^author (\S+)/gm)].map(([, key]) => `\ndevice ${key}`).join("");
  assert.equal(verify(Buffer.from(proof, "base64"), trust).verdict, "accepted");
  assert.equal(verify(Buffer.from(proof, "base64"), trust + devices).verdict, "undecided");
});
