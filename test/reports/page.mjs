// The HTML report of Mutare.SampleRun, in a real browser.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const report = pathToFileURL(`${process.env.REPORTS}/sample.html`).href;
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

// Fails the test on a script error, a dialog, or a request for anything but the report.
async function open(t, url = report, options = {}) {
  const page = await browser.newPage({ offline: true, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(report) || faults.push(request.url()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(url);
  return page;
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const chosen = async (page) => (await texts(page, ".chosen")).join("");

test("the overview lists the worst file first, and the tree has scores", async (t) => {
  const page = await open(t);
  assert.deepEqual(await texts(page, ".files a"), ["lib/my page, 1.ex", "lib/cart.ex"]);
  assert.deepEqual(await texts(page, "nav .score"), ["28.5%", "33.3%", "0.0%"]);
});

test("keys step between survivors and mark their spans, also after an emoji", async (t) => {
  const page = await open(t);
  const seen = [];
  for (const key of "nnnnppj") {
    await page.keyboard.press(key);
    seen.push((await chosen(page)).slice(0, 5));
  }
  assert.deepEqual(seen, [">=", "n + 1", '"</sc', ">=", '"</sc', "n + 1", "*"]);
  assert.deepEqual((await texts(page, ".t-keyword")).slice(0, 3), ["defmodule", "do", "def"]);
});

test("filters choose the mutants in line, and a link brings all of it back", async (t) => {
  const page = await open(t);
  await page.click("nav >> text=cart.ex");
  await page.waitForSelector(".code");
  assert.deepEqual(await texts(page, ".pill"), [">", "-", "/", "fee - total"]);
  await page.check("[name=killed]");
  await page.selectOption("#family", "relational");
  await page.click(".pill.survived");

  const shared = await open(t, page.url());
  assert.deepEqual(await texts(shared, ".pill"), [">", "<="]);
  assert.match(await shared.textContent(".card .why"), /^No test gives inputs/);
});

test("source and test names stay text", async (t) => {
  const page = await open(t);
  await page.keyboard.press("p");
  for (const selector of [".row[data-line='2'] .text", ".diff", ".card li"]) {
    assert.ok((await page.textContent(selector)).includes("</script><!-- <img src=x onerror=alert(1)>"));
  }
  assert.equal(await page.locator("img").count(), 0);
});

test("the theme follows the system, and the button turns it over", async (t) => {
  const page = await open(t, report, { colorScheme: "dark" });
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await paper(), "rgb(22, 22, 28)");
  await page.click("#theme");
  assert.equal(await paper(), "rgb(255, 255, 255)");
});
