// Opens code-server's windows in Chromium. Each line on stdin is "open" or "crash", which is for the newest window.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const [executablePath, address, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
const context = await browser.newContext({ baseURL: address });
await context.request.post("/login", { form: { password: process.env.PASSWORD } });

let page;
for await (const order of createInterface({ input: process.stdin })) {
  if (order === "open") {
    page = await context.newPage();
    await page.goto("/?folder=" + encodeURIComponent(folder), { waitUntil: "commit" });
  } else {
    const crashed = page.waitForEvent("crash");
    const session = await context.newCDPSession(page);
    // A page that has crashed sends no reply.
    session.send("Page.crash").catch(() => {});
    await crashed;
  }
}
