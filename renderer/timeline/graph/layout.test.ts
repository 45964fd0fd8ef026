import * as fc from "fast-check";
import { expect, test } from "vitest";
import { layOutSteps } from "./layout.ts";

const layOutTree = parents =>
  layOutSteps(parents.map((parent, index) => ({ id: `${index}`, parentId: `${parent}`, step: index, next: [] })));

test("the newest checkpoint's ancestors are in the first row, and an older branch below them", () => {
  expect(layOutTree([null, 0, 1, 2, 1, 4]).map(({ row }) => row)).toEqual([0, 0, 1, 1, 0, 0]);
});

test("the drawn edge of every step leads to its parent and crosses no other step", async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(), { maxLength: 30, size: "max" }), seeds => {
      const parents = seeds.map((seed, index) => (seed % (index + 1)) - 1);
      const steps = layOutTree(parents);
      for (const { column, row, segments } of steps) {
        if (parents[column] < 0) {
          expect(segments.map(({ toRow }) => toRow)).not.toContain(row);
          continue;
        }
        let [currentColumn, currentRow] = [column, row];
        do currentRow = steps[currentColumn--].segments.find(({ toRow }) => toRow === currentRow).fromRow;
        while (steps[currentColumn].row !== currentRow);
        expect(currentColumn).toBe(parents[column]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
