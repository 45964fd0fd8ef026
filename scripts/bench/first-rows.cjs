// Preloaded into the app: prints the time at which its first rows have been painted, and quits. Playwright would hold
// the start up while it attaches.
const { app } = require("electron");

const PAINTED = `new Promise(resolve => {
  const poll = () => {
    if (document.querySelector(".table-row")) requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
    else setTimeout(poll, 5);
  };
  poll();
})`;

app.once("web-contents-created", async (_event, page) => {
  console.log(await page.executeJavaScript(PAINTED));
  app.quit();
});
