import { Menu, type MenuItemConstructorOptions, shell } from "electron";
import type { MenuCommand } from "../../shared/ipc.ts";
import { getDataDirectory } from "../core/files/data-directory.ts";
import { getLogPath } from "./log.ts";

type Item = MenuItemConstructorOptions;

const SEPARATOR: Item = { type: "separator" };

export function installMenu(send: (command: MenuCommand) => void): void {
  const isMac = process.platform === "darwin";
  const createCommandItem = (id: MenuCommand, label: string, key: string): Item => ({
    id,
    label,
    accelerator: `CmdOrCtrl+${key}`,
    click: () => send(id),
  });
  const createRoleItems = (...names: Item["role"][]): Item[] => names.map(role => ({ role }));
  const settings = createCommandItem("settings", "Settings…", ",");
  const appMenu: Item = {
    role: "appMenu",
    submenu: [
      { role: "about" },
      SEPARATOR,
      settings,
      SEPARATOR,
      ...createRoleItems("services", "hide", "hideOthers", "unhide"),
      SEPARATOR,
      { role: "quit" },
    ],
  };
  const template: Item[] = [
    ...(isMac ? [appMenu] : []),
    {
      label: "&File",
      submenu: [
        createCommandItem("add-directory", "Add a Directory…", "O"),
        createCommandItem("rescan", "Scan Again", "R"),
        SEPARATOR,
        ...(isMac ? createRoleItems("close") : [settings, SEPARATOR, ...createRoleItems("quit")]),
      ],
    },
    {
      label: "&Edit",
      submenu: [
        ...createRoleItems("undo", "redo"),
        SEPARATOR,
        ...createRoleItems("cut", "copy", "paste", "selectAll"),
        SEPARATOR,
        createCommandItem("find", "Find", "F"),
      ],
    },
    {
      label: "&View",
      submenu: [
        createCommandItem("sessions", "Sessions", "1"),
        createCommandItem("timeline", "Timeline", "2"),
        SEPARATOR,
        ...createRoleItems("resetZoom", "zoomIn", "zoomOut"),
        SEPARATOR,
        { role: "togglefullscreen" },
      ],
    },
    { role: "windowMenu" },
    {
      role: "help",
      submenu: [
        { id: "log", label: "Open the Log", click: () => void shell.openPath(getLogPath()) },
        { label: "Open Ballast's Data Directory", click: () => void shell.openPath(getDataDirectory()) },
        ...(isMac ? [] : [SEPARATOR, ...createRoleItems("about")]),
      ],
    },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
