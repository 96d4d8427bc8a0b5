// The arithmetic of call trees. A recursive function counts once for each stack that it is in.

/** @param {number} size */
export const zeros = (size) => new Array(size).fill(0);

/** @param {Nodes} nodes @param {number[]} own */
function totalsOf({ parent }, own) {
  const total = own.slice();

  for (let node = total.length - 1; node > 0; node--) total[parent[node]] += total[node];
  return total;
}

/** @param {Nodes} nodes @param {OwnCosts} costs @returns {Tree} */
export function makeTree(nodes, costs) {
  const total = totalsOf(nodes, costs.own);
  const totalBefore = totalsOf(nodes, costs.before);
  /** @type {number[][]} */
  const children = total.map(() => []);

  for (let node = 1; node < total.length; node++) children[nodes.parent[node]].push(node);
  for (const siblings of children) siblings.sort((a, b) => total[b] - total[a] || totalBefore[b] - totalBefore[a]);
  return { ...nodes, ...costs, total, totalBefore, totalWaiting: totalsOf(nodes, costs.waiting), children };
}

function treeBuilder() {
  const nodes = { parent: [-1], label: [-1] };
  const costs = { own: [0], before: [0], count: [0], waiting: [0] };
  const columns = /** @type {(keyof OwnCosts)[]} */ (Object.keys(costs));
  /** @type {Map<number, number>[]} */
  const children = [];

  return {
    /** @param {number} parent @param {number} label */
    descend(parent, label) {
      const known = (children[parent] ??= new Map()).get(label);

      if (known !== undefined) return known;
      children[parent].set(label, nodes.parent.length);
      for (const column of columns) costs[column].push(0);
      nodes.label.push(label);
      return nodes.parent.push(parent) - 1;
    },
    /** @param {number} node @param {OwnCosts} source @param {number} sourceNode */
    charge(node, source, sourceNode) {
      for (const column of columns) costs[column][node] += source[column][sourceNode];
    },
    finish: () => makeTree(nodes, costs),
  };
}

/** Merge the siblings that get the same new label, and drop the branches that have nothing.
 * @param {Nodes} nodes @param {OwnCosts} costs @param {(label: number) => number} relabel */
export function regroup(nodes, costs, relabel) {
  const builder = treeBuilder();
  const used = totalsOf(nodes, costs.own.map((own, node) => Math.abs(own) + costs.count[node]));
  const moved = zeros(used.length);

  builder.charge(0, costs, 0);
  for (let node = 1; node < used.length; node++) {
    if (used[node] === 0) continue;
    moved[node] = builder.descend(moved[nodes.parent[node]], relabel(nodes.label[node]));
    builder.charge(moved[node], costs, node);
  }
  return builder.finish();
}

/** From the bottom up: each stack starts at its innermost frame. @param {Tree} tree */
export function invert(tree) {
  const builder = treeBuilder();

  for (let leaf = 0; leaf < tree.own.length; leaf++) {
    let node = 0;

    if (tree.own[leaf] === 0 && tree.before[leaf] === 0) continue;
    for (let frame = leaf; frame > 0; frame = tree.parent[frame]) node = builder.descend(node, tree.label[frame]);
    builder.charge(node, tree, leaf);
  }
  return builder.finish();
}

/** Visit each node that has a key, unless an outer node has the same.
 * @param {Tree} tree @param {(node: number) => number} keyOf gives -1 for none
 * @param {(node: number, key: number) => void} visit */
function visitOutermost(tree, keyOf, visit) {
  const open = new Set();
  const pending = [0];

  for (let node; (node = pending.pop()) !== undefined;) {
    if (node < 0) {
      open.delete(keyOf(-node));
      continue;
    }

    const key = node > 0 ? keyOf(node) : -1;

    if (key >= 0 && !open.has(key)) {
      open.add(key);
      pending.push(-node);
      visit(node, key);
    }
    for (const child of tree.children[node]) pending.push(child);
  }
}

/** The figures of each label. @param {Tree} tree @param {number} size how many labels there are */
export function flatten(tree, size) {
  const [own, before, count, total, totalBefore, waiting, present] = Array.from({ length: 7 }, () => zeros(size));

  for (let node = 1; node < tree.own.length; node++) {
    own[tree.label[node]] += tree.own[node];
    before[tree.label[node]] += tree.before[node];
    count[tree.label[node]] += tree.count[node];
    present[tree.label[node]] = 1;
  }
  visitOutermost(tree, (node) => tree.label[node], (node, label) => {
    total[label] += tree.total[node];
    totalBefore[label] += tree.totalBefore[node];
    waiting[label] += tree.totalWaiting[node];
  });
  return { own, before, count, total, totalBefore, waiting, present };
}

/** What passes between `label` and each of its callers or callees, the most first.
 * @param {Tree} tree @param {number} label @param {"callers" | "callees"} direction */
export function neighbours(tree, label, direction) {
  /** @type {Map<number, {label: number, total: number, before: number}>} */
  const found = new Map();
  /** @param {number} node */
  const otherEnd = (node) => {
    const [caller, callee] = [tree.label[tree.parent[node]], tree.label[node]];

    if (direction === "callers") return callee === label ? caller : -1;
    return caller === label ? callee : -1;
  };

  visitOutermost(tree, otherEnd, (node, other) => {
    const sum = found.get(other) ?? { label: other, total: 0, before: 0 };

    sum.total += tree.total[node];
    sum.before += tree.totalBefore[node];
    found.set(other, sum);
  });
  return [...found.values()].sort((a, b) => b.total - a.total);
}

/** The nearest other label that `counts`, above more than half of the own cost of `label`; or -1.
 * @param {Tree} tree @param {number} label @param {(label: number) => boolean} counts */
export function mainCaller(tree, label, counts) {
  /** @type {Map<number, number>} */
  const byCaller = new Map();
  const callers = [-1];
  let own = 0;

  for (let node = 1; node < tree.own.length; node++) {
    const above = tree.label[tree.parent[node]];

    callers[node] = above >= 0 && above !== label && counts(above) ? above : callers[tree.parent[node]];
    if (tree.label[node] !== label) continue;
    own += tree.own[node];
    byCaller.set(callers[node], (byCaller.get(callers[node]) ?? 0) + tree.own[node]);
  }
  return [...byCaller].find(([, part]) => part > own / 2)?.[0] ?? -1;
}

/** For each node: how much of its total is in frames that match, at it or below it.
 * @param {Tree} tree @param {number[]} total @param {(label: number) => boolean} matches */
export function matchedTotals(tree, total, matches) {
  const matched = zeros(total.length);

  for (let node = total.length - 1; node > 0; node--) {
    if (matches(tree.label[node])) matched[node] = total[node];
    matched[tree.parent[node]] += matched[node];
  }
  return matched;
}

/** The nodes from below the root down to `node`. @param {Nodes} nodes @param {number} node */
export function pathTo({ parent }, node) {
  const path = [];

  for (let at = node; at > 0; at = parent[at]) path.push(at);
  return path.reverse();
}

/** The deepest node on the way that `labels` tell. @param {Tree} tree @param {number[]} labels */
export function followLabels(tree, labels) {
  let node = 0;

  for (const label of labels) {
    const child = tree.children[node].find((child) => tree.label[child] === label);

    if (child === undefined) break;
    node = child;
  }
  return node;
}
