// Copies a file's owner, mode and ACL to its replacement, which must never be more widely accessible.
import fs, { type BigIntStats } from "node:fs";
import { FileSkippedError, getErrorCode } from "./errors.ts";
import { bindFunction, getNativeErrorCode } from "./native.ts";

export interface OpenFile {
  path: string;
  fd: number;
}

type Permissions = Record<"uid" | "gid" | "mode", number | bigint> & { attributes?: Record<string, string> };

const POSIX_ACL = "system.posix_acl_access";
const COPYFILE_ACL = 1;
const ACL_TYPE_EXTENDED = 0x100;
const DACL_SECURITY_INFORMATION = 4;
/** The limit of a Linux extended attribute, and of a Windows ACL. */
const scratchBuffer = Buffer.allocUnsafeSlow(65_536);

const flistxattr = bindFunction("long flistxattr(int fd, _Out_ void *names, size_t size)");
const fgetxattr = bindFunction("long fgetxattr(int fd, str name, _Out_ void *value, size_t size)");
const fsetxattr = bindFunction("int fsetxattr(int fd, str name, void *value, size_t size, int flags)");
const fremovexattr = bindFunction("int fremovexattr(int fd, str name)");
const fcopyfile = bindFunction("int fcopyfile(int source, int target, void *state, uint32_t flags)");
const getDarwinAcl = bindFunction("void *acl_get_fd_np(int fd, int type)");
const freeDarwinAcl = bindFunction("int acl_free(void *acl)");
const getFileSecurity = bindFunction(
  "int GetFileSecurityW(str16 path, uint32_t parts, _Out_ void *descriptor, uint32_t size, _Out_ uint32_t *needed)",
  "advapi32.dll",
);
const setFileSecurity = bindFunction("int SetFileSecurityW(str16 path, uint32_t parts, void *sd)", "advapi32.dll");

function assertAclCall(succeeded: boolean, ...ignoredCodes: string[]): void {
  if (succeeded || ignoredCodes.includes(getNativeErrorCode())) return;
  throw new FileSkippedError("unsupported", `Its access control list cannot be copied (${getNativeErrorCode()}).`);
}

/** Lists a Linux file's ACLs and its `user.*` attributes. Security labels come from the directory. */
function listAttributeNames(fd: number): string[] {
  const length = flistxattr(fd, scratchBuffer, scratchBuffer.length);
  assertAclCall(length >= 0, "ENOTSUP", "EOPNOTSUPP");
  return length > 0 ? (scratchBuffer.toString("utf8", 0, length).match(/(?<=^|\0)(system|user)\.[^\0]+/g) ?? []) : [];
}

/** Whether the file has a Linux ACL, in which case its mode's group bits are that ACL's mask. */
export const hasAcl = (fd: number): boolean =>
  process.platform === "linux" && listAttributeNames(fd).includes(POSIX_ACL);

/** Removes the ACL that a new file inherits from its directory's default ACL. */
export function removeInheritedAcl(fd: number): void {
  if (process.platform !== "linux") return;
  assertAclCall(fremovexattr(fd, POSIX_ACL) === 0, "ENODATA", "ENOTSUP", "EOPNOTSUPP");
}

/** Returns a file's ACLs and `user.*` attributes in base64, if it has any. Throws for an ACL that cannot be stored. */
export function readAttributes(fd: number): Record<string, string> | undefined {
  const darwinAcl = process.platform === "darwin" && getDarwinAcl(fd, ACL_TYPE_EXTENDED);
  if (darwinAcl) {
    freeDarwinAcl(darwinAcl);
    throw new FileSkippedError("unsupported", "One of its files has an access control list, which cannot be archived.");
  }
  const entries = (process.platform === "linux" ? listAttributeNames(fd) : []).map(name => {
    const length = fgetxattr(fd, name, scratchBuffer, scratchBuffer.length);
    assertAclCall(length >= 0);
    return [name, scratchBuffer.toString("base64", 0, length)];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function writeAttributes(fd: number, attributes: Record<string, string> = {}): void {
  if (process.platform !== "linux") return;
  removeInheritedAcl(fd);
  for (const [name, base64] of Object.entries(attributes)) {
    const value = Buffer.from(base64, "base64");
    if (/^(system|user)\./.test(name)) assertAclCall(fsetxattr(fd, name, value, value.length, 0) === 0);
  }
}

export function copyWindowsAcl(source: { path: string }, target: { path: string }): void {
  if (process.platform !== "win32") return;
  assertAclCall(
    getFileSecurity(source.path, DACL_SECURITY_INFORMATION, scratchBuffer, scratchBuffer.length, [0]) &&
      setFileSecurity(target.path, DACL_SECURITY_INFORMATION, scratchBuffer),
  );
}

/**
 * Sets the owner, and returns the mode that is safe to set. A user cannot assign a group that they are not in. The file
 * then keeps the user's own group, and its group and others get only the permissions that both had.
 */
export function setOwner(fd: number, { uid, gid, mode }: Permissions): number {
  const current = fs.fstatSync(fd);
  const permissions = Number(mode) & 0o7777;
  try {
    if (current.uid !== Number(uid) || current.gid !== Number(gid)) fs.fchownSync(fd, Number(uid), Number(gid));
    return permissions;
  } catch (error) {
    if (getErrorCode(error) !== "EPERM") throw error;
    if (current.uid !== Number(uid)) throw new FileSkippedError("unreadable", `It belongs to another user (${uid}).`);
    return (permissions & 0o700) | ((permissions & (permissions >> 3) & 0o7) * 0o11);
  }
}

export function applyPermissions(fd: number, permissions: Permissions): void {
  const { gid, attributes } = permissions;
  const mode = setOwner(fd, permissions);
  const needsAcl = attributes?.[POSIX_ACL] !== undefined;
  if (needsAcl && fs.fstatSync(fd).gid !== Number(gid))
    throw new FileSkippedError("unsupported", `Its access control list needs group ${gid}, which you are not in.`);
  writeAttributes(fd, attributes);
  // Without the ACL, its mask would become the permissions of the group.
  fs.fchmodSync(fd, needsAcl && process.platform !== "linux" ? mode & 0o700 : mode);
}

export function copyPermissions(source: OpenFile & { stat: BigIntStats }, target: OpenFile): void {
  const { uid, gid, mode } = source.stat;
  const attributes = process.platform === "linux" ? readAttributes(source.fd) : undefined;
  applyPermissions(target.fd, { uid, gid, mode, attributes });
  copyWindowsAcl(source, target);
  if (process.platform === "darwin")
    assertAclCall(fcopyfile(source.fd, target.fd, null, COPYFILE_ACL) === 0, "ENOTSUP");
}
