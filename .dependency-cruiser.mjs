// The import rules. In each list, a directory may import only from those before it.
const CORE_LAYERS = ["model", "json", "files", "agents", "sessions", "reader", "checkpoints", "actions", "runs", "app"];
const RENDERER_LAYERS = [
  "ui",
  "state",
  "runs",
  "resume",
  "search",
  "sessions",
  "transcript",
  "timeline",
  "settings",
  "shell",
];

const TEST_CODE = "\\.(test|stress)\\.ts$|/testing/";
const ELECTRON = "^node_modules/electron/";

const forbid = (name, from, to) => ({ name, severity: "error", from: { pathNot: TEST_CODE, ...from }, to });

const createLayerRules = (root, layers) =>
  layers
    .slice(0, -1)
    .map((layer, index) =>
      forbid(
        `${layer}-imports-earlier-layers`,
        { path: `^${root}/${layer}/` },
        { path: `^${root}/(${layers.slice(index + 1).join("|")})/` },
      ),
    );

export default {
  forbidden: [
    forbid("no-cycles", {}, { circular: true }),
    ...createLayerRules("electron/core", CORE_LAYERS),
    ...createLayerRules("renderer", RENDERER_LAYERS),
    forbid("model-has-only-types", { path: "^electron/core/model/" }, { dependencyTypesNot: ["type-only"] }),
    forbid(
      "core-knows-no-caller",
      { path: "^electron/core/" },
      { path: ["^electron/(?!core/)", "^renderer/", ELECTRON] },
    ),
    forbid(
      "cli-runs-without-electron",
      { path: "^electron/cli/", pathNot: `open-app\\.ts$|${TEST_CODE}` },
      { path: ["^electron/desktop/", "^renderer/", ELECTRON] },
    ),
    forbid(
      "desktop-builds-on-core",
      { path: "^electron/(desktop/|main|preload)" },
      { path: ["^electron/cli/", "^renderer/"] },
    ),
    forbid("renderer-imports-only-shared", { path: "^renderer/" }, { path: ["^electron/", ELECTRON] }),
    forbid(
      "shared-imports-no-side",
      { path: "^shared/" },
      { path: ["^(electron|renderer)/", "^node_modules/react", ELECTRON] },
    ),
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
