import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

// From a data URL the bundle cannot reach node_modules, so it must stand alone.
/** @type {typeof import("./src/index.ts")} */
const { renderTable, topCustomers } = await import(`data:text/javascript;base64,${readFileSync("dist/index.js", "base64")}`);

test("totals leave out refunds and break ties by name", () => {
  const orders = [
    { customer: "b", cents: 300 },
    { customer: "constructor", cents: 500 },
    { customer: "a", cents: 100 },
    { customer: "a", cents: 200 },
    { customer: "b", cents: 900, refunded: true },
  ];
  assert.deepEqual(topCustomers(orders), [
    { customer: "constructor", cents: 500, orders: 1 },
    { customer: "a", cents: 300, orders: 2 },
    { customer: "b", cents: 300, orders: 1 },
  ]);
  assert.equal(topCustomers(orders, 2).length, 2);
  assert.deepEqual(topCustomers([]), []);
});

test("ten customers by default", () => {
  assert.equal(topCustomers(Array.from({ length: 12 }, (_, i) => ({ customer: `c${i}`, cents: i }))).length, 10);
});

test("the table escapes names", async () => {
  assert.equal(
    await renderTable(async () => [{ customer: `<b>"R&D's"`, cents: 1250 }]),
    "<table><tr><td>&lt;b&gt;&quot;R&amp;D&#39;s&quot;</td><td>€12.50</td></tr></table>",
  );
});
