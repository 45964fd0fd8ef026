// Preloaded into a measured process. As an ES module, it would slow the start of every thread.
process.on("exit", () => console.error(process.resourceUsage().maxRSS));
