// Every JSON report in the folder $REPORTS must satisfy the published schema.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { schema } from "mutation-testing-report-schema";

const validate = addFormats(new Ajv()).compile(schema);
const read = (name) => JSON.parse(readFileSync(`${process.env.REPORTS}/${name}`, "utf8"));

for (const name of readdirSync(process.env.REPORTS).filter((name) => name.endsWith(".json"))) {
  test(`${name} is valid`, () => assert.ok(validate(read(name)), JSON.stringify(validate.errors)));
}

test("a status that the schema lacks is caught", () => {
  const report = read("sample.json");
  report.files["lib/cart.ex"].mutants[0].status = "Poisoned";
  assert.equal(validate(report), false);
});
