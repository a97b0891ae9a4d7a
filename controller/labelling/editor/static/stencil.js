// Where a click puts its points.

import { crossings, interpolate, rounded, spline } from "./geometry.js";
import { SIDES, railPoints } from "./labels.js";
import { state } from "./state.js";

const LEAST_ROWS = 20;
let learnt = null; // the last spacing that labels gave, for data sets without a camera

// On level ground the rails' spacing grows in proportion to the row.
function learnSpacing({ doc, previous, size }) {
  for (const track of [doc, previous?.document].flatMap((each) =>
    Object.values(each?.tracks ?? {}),
  )) {
    const [left, right] = SIDES.map((side) => spline(railPoints(track, side)));
    if (left.length < 2 || right.length < 2) continue;
    const rows = [Math.max(left.at(-1).y, right.at(-1).y) + 0.01, Math.min(left[0].y, right[0].y)];
    const [far, near] = rows.map((y) => crossings(right, y)[0] - crossings(left, y)[0]);
    if (rows[1] - rows[0] >= LEAST_ROWS && near > far) {
      learnt = {
        size: String(size),
        at: (y) => far + ((y - rows[0]) / (rows[1] - rows[0])) * (near - far),
      };
      break;
    }
  }
  return learnt?.size === String(size) ? learnt.at : null;
}

export const hasStencil = () => Boolean(state.frame.stencil ?? learnSpacing(state.frame));

// Without a stencil, clicks alternate between the rails until there is enough to learn one from.
export function nextSide(track) {
  if (state.rails !== "both") return state.rails;
  if (hasStencil()) return state.aim;
  return track && railPoints(track, "left").length > railPoints(track, "right").length
    ? "right"
    : "left";
}

export function pointsFor(cursor, track) {
  const { frame, aim, stencilScale } = state;
  const points = { [nextSide(track)]: rounded(cursor) };
  if (state.rails !== "both" || !hasStencil()) return points;
  const outwards = aim === "left" ? 1 : -1;
  const step = frame.stencil
    ? interpolate(frame.stencil[aim], frame.size, cursor)
    : { x: outwards * learnSpacing(frame)(cursor.y), y: 0 };
  // On a climb the track rises above the horizon, where the step would point the wrong way.
  const x = outwards * Math.max(outwards * step.x * stencilScale, 1);
  const atBottom = cursor.y >= frame.size[1] - 1; // then both rails start there
  points[aim === "left" ? "right" : "left"] = rounded({
    x: cursor.x + x,
    y: cursor.y + (atBottom ? 0 : step.y * stencilScale),
  });
  return points;
}
