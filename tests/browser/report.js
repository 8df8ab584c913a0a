// Uses the HTML report in Chromium as a reader would.
//
//     corehole predict MOLECULE --plot report.html
//     npm install --prefix tests/browser
//     node tests/browser/report.js report.html [SCREENSHOT.png]
//
// It needs a model with tensors, and `chromium` on the PATH or the browser's path in CHROMIUM.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, afterEach, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [report, screenshot] = process.argv.slice(2);
const address = pathToFileURL(report).href;
const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, offline: true });
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("request", (request) => request.url() !== address && faults.push(request.url()));

beforeEach(async () => {
  await page.goto(address);
  await page.locator(".total").first().waitFor();
});
afterEach(() => assert.deepEqual(faults.splice(0), []));
after(() => browser.close());

const canvas = page.locator("canvas");
const picture = () => canvas.evaluate((element) => element.toDataURL());
const caption = () => page.locator("h2 small").first().textContent();
const choose = (name) => page.locator(".directions").getByRole("button", { name, exact: true }).click();

/** The first edge's total, in pixels down the chart. */
async function total() {
  const points = await page.locator(".total").first().getAttribute("points");
  return points.split(" ").map((point) => Number(point.split(",")[1]));
}

/** The first place, row by row, at which the canvas shows this cursor. */
async function findCursor(cursor, title = "") {
  const found = await canvas.evaluate((element, [cursor, title]) => {
    const { left, top, width } = element.getBoundingClientRect();
    for (let y = top + 12; y < top + width; y += 6) {
      for (let x = left + 12; x < left + width; x += 6) {
        element.dispatchEvent(new PointerEvent("pointermove", { clientX: x, clientY: y }));
        if (element.style.cursor === cursor && element.title.startsWith(title)) return [x, y + 3];
      }
    }
  }, [cursor, title]);
  assert.ok(found, `no place has the cursor ${cursor}`);
  return found;
}

async function drag([x, y], [right, down]) {
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + right, y + down, { steps: 3 });
  await page.mouse.up();
}

test("the x, y and z spectra differ, and their mean is the average", async () => {
  const curves = [await total()];
  for (const axis of ["x", "y", "z"]) {
    await choose(axis);
    curves.push(await total());
  }
  const [average, x, y, z] = curves;
  assert.notDeepEqual(x, z);
  average.forEach((value, bin) => assert.ok(Math.abs((x[bin] + y[bin] + z[bin]) / 3 - value) < 0.2));
});

test("the sliders reach the same spectrum as the y button", async () => {
  await choose("y");
  const expected = await total();
  await choose("z");
  await page.locator("[name=polar]").fill("90");
  await page.locator("[name=azimuth]").fill("90");
  assert.deepEqual(await total(), expected);
});

test("turning the molecule leaves the spectrum as it is", async () => {
  await choose("z");
  const [pictureBefore, totalBefore] = [await picture(), await total()];
  await drag(await findCursor("grab"), [90, 60]);
  assert.notEqual(await picture(), pictureBefore);
  assert.deepEqual(await total(), totalBefore);
});

test("dragging the arrow changes the peaks", async () => {
  const before = await total();
  await drag(await findCursor("move"), [-60, 40]);
  assert.match(await caption(), /polarised/);
  assert.notDeepEqual(await total(), before);
});

test("a click on an atom shows its spectrum, and another lets it go", async () => {
  const element = (await page.locator("h2").first().textContent()).split(" ")[0];
  const atom = await findCursor("pointer", element);
  await page.mouse.click(...atom);
  assert.match(await caption(), new RegExp(`^${element}\\d+ · 1s binding energy \\d{3}\\.\\d\\d eV · expected error \\d+ %`));
  assert.equal(await page.locator(".chart").first().locator(".layer").count(), 1);
  await page.mouse.click(...atom);
  assert.match(await caption(), /^all atoms/);
});

test("pointing at a spectrum reads it off and marks the atoms", async () => {
  await choose("z");
  const before = await picture();
  await page.locator("svg").first().hover({ position: { x: 200, y: 60 } });
  assert.match(await page.locator(".reading").textContent(), /^\d{3}\.\d\d eV: /);
  assert.notEqual(await picture(), before);
  if (screenshot) await page.screenshot({ path: screenshot, fullPage: true });
});

test("two reports work side by side in sandboxed frames, as in a notebook", async () => {
  await page.setContent('<iframe sandbox="allow-scripts" width="900" height="400"></iframe>'.repeat(2));
  const fill = (frames, html) => frames.forEach((frame) => (frame.srcdoc = html));
  await page.locator("iframe").evaluateAll(fill, readFileSync(report, "utf8"));
  const [first, second] = [0, 1].map((index) => page.locator("iframe").nth(index).contentFrame());
  await first.locator(".legend button").first().click();
  assert.doesNotMatch(await first.locator("h2 small").first().textContent(), /^all atoms/);
  assert.match(await second.locator("h2 small").first().textContent(), /^all atoms/);
});
