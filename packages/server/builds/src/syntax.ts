// Finds an author's declarations in a bundle, where every module's top level has become one scope.
import { type AnyNode, type Node, parse, type Program, type Property } from 'acorn';
import { simple } from 'acorn-walk';

const parseBundle = (code: string): Program => parse(code, { ecmaVersion: 'latest' });

const keyOf = ({ key }: Pick<Property, 'key'>): unknown =>
  key.type === 'Identifier' ? key.name : 'value' in key && key.value;

/** The value of each top-level function and variable. */
function declarationsOf({ body }: Program): Map<string, AnyNode> {
  const declarations = new Map<string, AnyNode>();
  for (const statement of body) {
    if (statement.type === 'FunctionDeclaration') declarations.set(statement.id.name, statement);
    if (statement.type !== 'VariableDeclaration') continue;
    for (const { id, init } of statement.declarations)
      if (id.type === 'Identifier' && init) declarations.set(id.name, init);
  }
  return declarations;
}

/** The offset of what a path such as `components.Position.x` names, or of as much of that path as is written out. */
export function findInSchema(code: string, path: string): number | undefined {
  const program = parseBundle(code);
  const declarations = declarationsOf(program);

  /** Looks through constants, spreads and calls such as `ownerOnly({…})`. */
  function propertiesOf(node: AnyNode | undefined, seen = new Set<AnyNode>()): Property[] {
    if (!node || seen.has(node)) return [];
    const within = (inner: AnyNode | undefined): Property[] => propertiesOf(inner, seen.add(node));
    if (node.type === 'Identifier') return within(declarations.get(node.name));
    if (node.type === 'CallExpression') return node.arguments.flatMap(within);
    if (node.type !== 'ObjectExpression') return [];
    return node.properties.flatMap((member) => (member.type === 'Property' ? member : within(member.argument)));
  }

  let candidates: Property[] = [];
  simple(program, {
    CallExpression(call) {
      const isDefinition = /\.define(Schema|Game)$/.test(code.slice(call.callee.start, call.callee.end));
      if (isDefinition) candidates.push(...propertiesOf(call));
    },
  });
  let found: Property | undefined;
  for (const key of path.replace(/^(schema|rules)\./, '').split(/[.[]/)) {
    const property = candidates.findLast((candidate) => keyOf(candidate) === key);
    if (!property) break;
    found = property;
    candidates = propertiesOf(property.value);
  }
  return found?.start;
}

/** Returns a test of whether an offset lies in `prepare`, or in a top-level function that nothing else uses. */
export function prepareExtent(code: string): (offset: number) => boolean {
  const program = parseBundle(code);
  const spans: Node[] = [];
  const uses = new Map<string, number[]>();
  simple(program, {
    Property: (property) => void (keyOf(property) === 'prepare' && spans.push(property)),
    Identifier: ({ name, start }) => void (uses.get(name) ?? uses.set(name, []).get(name)!).push(start),
  });
  const isInside = (offset: number): boolean => spans.some(({ start, end }) => offset >= start && offset < end);

  const functions = new Map([...declarationsOf(program)].filter(([, { type }]) => type.includes('Function')));
  for (let known = 0; known < spans.length;) {
    known = spans.length;
    for (const [name, node] of functions) {
      if (uses.get(name)?.every(isInside) && functions.delete(name)) spans.push(node);
    }
  }
  return isInside;
}
