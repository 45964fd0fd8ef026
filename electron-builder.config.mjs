import fs from "node:fs";
import path from "node:path";

// Set where Electron's own download is out of reach and a stand-in is installed.
const standIn = process.env.ELECTRON_OVERRIDE_DIST_PATH;

/** @type {import("electron-builder").Configuration} */
export default {
  appId: "app.ballast.desktop",
  icon: "renderer/public/icon.png",
  files: ["out/{main,preload,renderer}/**"],
  // The native modules come prebuilt and load in any Electron.
  npmRebuild: false,
  electronLanguages: ["en-US", "en"],
  publish: null,
  electronFuses: {
    runAsNode: false,
    enableNodeOptionsEnvironmentVariable: false,
    enableNodeCliInspectArguments: false,
    enableEmbeddedAsarIntegrityValidation: true,
    onlyLoadAppFromAsar: true,
    grantFileProtocolExtraPrivileges: false,
    // Changing a fuse breaks the signature that Apple silicon requires.
    resetAdHocDarwinSignature: true,
  },
  linux: { target: ["AppImage", "tar.gz"], category: "Development" },
  mac: { target: ["dmg", "zip"], category: "public.app-category.developer-tools" },
  win: { target: ["nsis", "zip"] },
  ...(standIn && {
    electronDist: standIn,
    electronVersion: fs.readFileSync(path.join(standIn, "version"), "utf8").trim(),
  }),
};
