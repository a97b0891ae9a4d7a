// Changes to a frame's document, made in place so that the keys we do not know survive.

export const SIDES = ["left", "right"];
export const SHELVES = ["tracks", "switches", "signs"];

export const items = (doc, shelf) => (shelf === "signs" ? doc.railcert?.signs : doc[shelf]) ?? {};
export const railPoints = (track, side) => track[`${side} rail`]?.points ?? [];
export const tagsOf = (doc) => new Map(Object.entries(doc["tag groups"] ?? {}));
export const proposals = (doc) => doc.railcert?.model_labelled ?? [];
export const egoKey = (doc) =>
  Object.keys(doc.tracks).find((key) => doc.tracks[key]["relative position"] === "ego");
export const hasShapes = (doc) => SHELVES.some((shelf) => Object.keys(items(doc, shelf)).length);

const extras = (doc) => (doc.railcert ??= { version: 1 });
const markProposed = (doc, mark) => (extras(doc).model_labelled ??= []).push(mark);

export function confirm(doc, ...marks) {
  if (proposals(doc).length)
    doc.railcert.model_labelled = proposals(doc).filter((m) => !marks.includes(m));
}

export function add(doc, shelf, item) {
  const all = ((shelf === "signs" ? extras(doc) : doc)[shelf] ??= {});
  const key = String(Math.max(-1, ...Object.keys(all).map(Number).filter(Number.isInteger)) + 1);
  all[key] = item;
  return key;
}

export const addTrack = (doc, position) =>
  add(doc, "tracks", {
    "left rail": { points: [] },
    "relative position": position,
    "right rail": { points: [] },
  });

export function remove(doc, { shelf, key }) {
  delete items(doc, shelf)[key];
  confirm(doc, `${shelf}/${key}`);
  if (shelf !== "tracks") return;
  for (const each of Object.values(items(doc, "switches"))) {
    each.track_ids &&= each.track_ids.filter((id) => String(id) !== key);
  }
}

// Labels4Rails joins a rail's points in the order of their rows.
export function sortRail(points) {
  points.sort((a, b) => b.y - a.y);
}

export function addPoint(track, side, point) {
  const points = ((track[`${side} rail`] ??= {}).points ??= []);
  if (!points.some(({ x, y }) => x === point.x && y === point.y)) points.push(point);
  sortRail(points);
}

function setTag(doc, group, tag, wanted) {
  const others = (tagsOf(doc).get(group) ?? []).filter((each) => each !== tag);
  doc["tag groups"] = { ...doc["tag groups"], [group]: wanted ? [...others, tag] : others };
  confirm(doc, `tags/${group}/${tag}`);
}

// A click sets a tag, confirms a proposed one, or clears it.
export function clickTag(doc, group, tag, exclusive) {
  const wanted =
    !tagsOf(doc).get(group)?.includes(tag) || proposals(doc).includes(`tags/${group}/${tag}`);
  const rivals = exclusive.find(([name, tags]) => name === group && tags.includes(tag))?.[1] ?? [];
  if (wanted) rivals.forEach((rival) => setTag(doc, group, rival, false));
  setTag(doc, group, tag, wanted);
}

// Fills only the groups that are still empty.
export function carryTags(doc, from) {
  for (const [group, tags] of tagsOf(from)) {
    if (tagsOf(doc).get(group)?.length) continue;
    for (const tag of tags) {
      setTag(doc, group, tag, true);
      if (proposals(from).includes(`tags/${group}/${tag}`))
        markProposed(doc, `tags/${group}/${tag}`);
    }
  }
}

// Into a document that has no shapes yet.
export function carryShapes(doc, from) {
  for (const shelf of SHELVES) {
    for (const [key, item] of Object.entries(items(from, shelf))) {
      ((shelf === "signs" ? extras(doc) : doc)[shelf] ??= {})[key] = structuredClone(item);
      if (proposals(from).includes(`${shelf}/${key}`)) markProposed(doc, `${shelf}/${key}`);
    }
  }
}
