// The contents of an archive, and which archives are rejected.
import { execFileSync } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { zstdCompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { writeTar } from "../core/files/tar.ts";
import { findZstdFrames } from "../core/files/zstd-frames.ts";
import { ARCHIVE, getArchivePath, listArchives, MANIFEST } from "../testing/archives.ts";
import { createHome, listFiles, NO_RETENTION_FLAGS, snapshotFiles } from "../testing/cli.ts";
import { chainEntries, createPrompt, createTwoTurns, HEADER, toJsonl, writeIdleFile } from "../testing/transcripts.ts";

const createTranscript = (id, ...texts) =>
  toJsonl([{ ...HEADER, id }, ...chainEntries(texts.map(text => createPrompt(text)))]);
const measureBlocks = directory => Number.parseInt(execFileSync("du", ["-sB1", directory]).toString(), 10);

test("an archive contains attachments of every kind, and a restore recreates them", async () => {
  const { home, store, runJson } = createHome({ sessions: 0 });
  const getPath = name => path.join(store, "sessions/p", name);
  const image = randomBytes(9_000);
  const blob = writeIdleFile(image, path.join(store, "blobs", hash("sha256", image)));
  const file = writeIdleFile(createTranscript("parent", "Hello"), getPath("a.jsonl"));
  writeIdleFile(createTranscript("child", `See blob:sha256:${path.basename(blob)}`), getPath("a/Explore.jsonl"));
  writeIdleFile(createTranscript("parent"), getPath("a.jsonl.1f.bak"));
  writeIdleFile("not gzip", getPath(`a/${"日本語 ".repeat(20)}.log.gz`));
  fs.linkSync(writeIdleFile("linked", getPath("a/linked.log")), path.join(home, "other-name"));
  fs.symlinkSync(path.join(home, "other-name"), getPath("a/link"));
  fs.mkdirSync(getPath("a/empty"), 0o750);
  execFileSync("setfacl", ["-m", "u:4002:r,g::-,o::-", file]);
  const readState = () => [snapshotFiles(store), execFileSync("getfacl", ["-pn", file, getPath("a/empty")]).toString()];
  const before = readState();

  expect((await runJson(...ARCHIVE)).archive).toMatchObject({ archived: 1, errors: [] });
  const archive = getArchivePath(file);
  expect(listFiles(store)).toEqual([archive, blob]);
  expect([archive, path.dirname(archive)].map(entry => fs.statSync(entry).mode & 0o777)).toEqual([0o600, 0o700]);
  // `tar` sets no ACL, so it must not grant the mask to the group.
  expect(execFileSync("tar", ["--zstd", "-tvf", archive]).toString().split("\n").slice(0, 2)).toEqual([
    expect.stringContaining(MANIFEST),
    expect.stringMatching(/^-rw------- .* sessions\/p\/a.jsonl$/),
  ]);
  const { files } = await runJson("scan");
  expect(Object.fromEntries(files.map(({ id, size }) => [id, size]))).toEqual({
    parent: fs.statSync(archive).size,
    child: 0,
  });
  expect((await runJson("show", "child")).messages[0].text).toContain("See blob");
  expect((await runJson("strip", "--apply", "--min-bytes", "0")).strip.stripped).toBe(0);

  fs.rmSync(blob);
  expect((await runJson("restore", "--apply", file)).restore.errors).toEqual([]);
  expect([readState(), fs.readlinkSync(getPath("a/link"))]).toEqual([before, path.join(home, "other-name")]);
});

test("a session with a pipe among its attachments is skipped, with the reason", async () => {
  const { store, runJson } = createHome({ sessions: 0 });
  const file = writeIdleFile(createTwoTurns(), path.join(store, "sessions/p/a.jsonl"));
  fs.mkdirSync(path.join(store, "sessions/p/a"));
  execFileSync("mkfifo", [path.join(store, "sessions/p/a/pipe")]);
  expect((await runJson(...ARCHIVE)).files[0].reason).toContain("is a pipe");
  expect([fs.existsSync(file), listArchives(store)]).toEqual([true, []]);
});

test("the forecast is within 10% of the freed blocks, for text, repeats, images and logs", async () => {
  const { store, runJson } = createHome({ sessions: 20, sessionBytes: [10_000, 200_000] });
  const images = Array.from({ length: 4 }, () => randomBytes(600_000).toString("base64"));
  const stores = [store, ...["images", "repeats", "log"].map(name => path.join(store, "..", name))];
  const writeSessionFile = (index, content, name = "a.jsonl") =>
    writeIdleFile(content, path.join(stores[index], "sessions/p", name));
  writeSessionFile(1, createTranscript("a", ...images));
  writeSessionFile(2, createTranscript("a", ...images, ...images, ...images));
  writeSessionFile(3, createTwoTurns());
  writeSessionFile(3, Array.from({ length: 300_000 }, (_, index) => `test ${index} passed\n`).join(""), "a/bash.log");
  for (const directory of stores) {
    const before = measureBlocks(directory);
    const { bytes } = (await runJson("archive", ...NO_RETENTION_FLAGS, "--agent-dir", directory)).archive;
    await runJson(...ARCHIVE, "--agent-dir", directory);
    expect(bytes / (before - measureBlocks(directory)), directory).toSatisfy(ratio => Math.abs(ratio - 1) < 0.1);
  }
});

test("an archive is the same with and without an earlier scan, replay bytes included", async () => {
  const { store, runJson } = createHome({ sessions: 3 });
  await runJson(...ARCHIVE);
  const withoutScan = snapshotFiles(store);
  await runJson("restore", "--apply", ...listArchives(store));
  await runJson("scan");
  await runJson(...ARCHIVE);
  expect(snapshotFiles(store)).toEqual(withoutScan);
});

test.each([
  { repeatCount: 1, frameCount: 3 },
  { repeatCount: 2, frameCount: 2 },
])("18 MB of images, $repeatCount times, take $frameCount frames", async ({ repeatCount, frameCount }) => {
  const { store, runJson } = createHome({ sessions: 0 });
  const images = Array.from({ length: 9 }, () => randomBytes(1_500_000).toString("base64"));
  const content = createTranscript("a", ...Array(repeatCount).fill(images).flat());
  const file = writeIdleFile(content, path.join(store, "sessions/p/a.jsonl"));
  await runJson(...ARCHIVE);
  const archive = fs.readFileSync(listArchives(store)[0]);
  expect(archive.length).toBeLessThan(14_000_000);
  const read = (position, length) => archive.subarray(position, position + length);
  expect([...findZstdFrames(read, archive.length)].filter(part => part.isLast)).toHaveLength(frameCount);
  execFileSync("tar", ["--zstd", "-xf", listArchives(store)[0]], { cwd: store });
  expect(hash("sha256", fs.readFileSync(file))).toBe(hash("sha256", content));
});

async function createArchive(members, listed = members, version = 1) {
  const entries = listed.map(({ name, type = "file", body = "", target }) => ({
    ...{ name, type, target, size: body.length, mode: 0o600, uid: 0, gid: 0, mtimeUs: 0 },
  }));
  const chunks = [];
  await writeTar(
    [{ name: MANIFEST, body: JSON.stringify({ version, entries }) }, ...members].map(
      ({ name, type = "file", body = "", target }) => ({
        header: { name, type, size: body.length, linkname: target },
        body: [Buffer.from(body)],
      }),
    ),
    { write: chunk => void chunks.push(chunk) },
  );
  return zstdCompressSync(Buffer.concat(chunks));
}

test("a hostile or corrupt archive is rejected, and nothing is written", async () => {
  const { home, store, runJson } = createHome({ sessions: 0 });
  const outside = path.join(home, "outside");
  const bomb = zstdCompressSync(Buffer.alloc(100e6));
  const withMembers =
    (...members) =>
    transcript =>
      createArchive([transcript, ...members]);
  const withBytes = edit => async transcript => edit(await createArchive([transcript]));
  const cases = {
    parent: [withMembers({ name: "../../outside" }), "leads outside"],
    absolute: [withMembers({ name: outside }), "leads outside"],
    extension: [withMembers({ name: "extensions/extension.ts" }), "not a path of this session"],
    neighbour: [withMembers({ name: "sessions/p/other.jsonl" }), "not a path of this session"],
    link: [withMembers({ name: "sessions/p/link", type: "symlink", target: home }), "is a symbolic link"],
    through: [
      withMembers(
        { name: "sessions/p/through", type: "directory" },
        { name: "sessions/p/through/link", type: "symlink", target: home },
        { name: "sessions/p/through/link/outside" },
      ),
      "not a path of this session",
    ],
    hard: [
      transcript => createArchive([{ name: transcript.name, type: "link", target: outside }], [transcript]),
      "is not the file",
    ],
    unlisted: [transcript => createArchive([transcript, { name: "../x" }], [transcript]), "does not list"],
    incomplete: [transcript => createArchive([], [transcript]), "is missing"],
    moved: [() => createArchive([{ name: "sessions/q/moved.jsonl" }]), "Move it back"],
    newer: [transcript => createArchive([transcript], undefined, 2), "needs a newer Ballast"],
    bomb: [withBytes(bytes => Buffer.concat([bytes, bomb])), "expands to more"],
    cut: [withBytes(bytes => bytes.subarray(0, -5)), "truncated"],
    text: [() => zstdCompressSync("not tar".repeat(200)), "corrupt"],
    empty: [() => "", "truncated"],
  };
  for (const [name, [create]] of Object.entries(cases)) {
    const content = await create({ name: `sessions/p/${name}.jsonl`, body: createTwoTurns() });
    writeIdleFile(content, path.join(store, `archive/sessions/p/${name}.tar.zst`));
  }
  const before = snapshotFiles(store);
  const { files, restore } = await runJson("restore", "--apply", ...listArchives(store));
  expect(Object.fromEntries(files.map(file => [path.basename(file.path, ".tar.zst"), file.reason]))).toEqual(
    Object.fromEntries(Object.entries(cases).map(([name, [, reason]]) => [name, expect.stringContaining(reason)])),
  );
  expect([restore.errors.length, snapshotFiles(store), fs.existsSync(outside)]).toEqual([files.length, before, false]);
});

test("a flipped bit in an archive is rejected", async () => {
  const { store, files, runJson } = createHome({ sessions: 1 });
  await runJson(...ARCHIVE);
  const bytes = fs.readFileSync(getArchivePath(files[0]));
  bytes[bytes.length >> 1] ^= 1;
  fs.writeFileSync(getArchivePath(files[0]), bytes);
  expect((await runJson("restore", "--apply", files[0])).restore.errors).toEqual([expect.stringContaining("corrupt")]);
  expect(listFiles(store)).toEqual([getArchivePath(files[0])]);
});
