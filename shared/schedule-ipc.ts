// The IPC contract for the schedule. Another process performs the scheduled runs, so the page polls.
import * as z from "zod/mini";
import { type Schedule, scheduleInterval } from "./schedule.ts";

export const scheduleRequests = {
  "schedule.get": z.undefined(),
  "schedule.set": scheduleInterval,
  "schedule.markOffered": z.undefined(),
};

export interface ScheduleResponses {
  "schedule.get": Schedule;
  "schedule.set": Schedule;
  "schedule.markOffered": undefined;
}
