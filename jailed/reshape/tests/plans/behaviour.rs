//! Every plan for every range and variable of a sample prints what the sample prints.

use std::io::Write;
use std::process::{Command, Stdio};

use glovebox_reshape::{Extraction, Findings, Hovers, Source, inline, managers_around, weigh};

use crate::parse;

const SCRIPT: &str = r#"const log = (...items) => console.log(JSON.stringify(items));
let calls = 0;
const next = () => ++calls;
function totals(rows, limit) {
  let sum = 0, largest;
  const seen = [];
  outer: for (const row of rows) {
    let last = null;
    for (let i = 0; i < row.length; i++) {
      if (row[i] < 0) continue outer;
      if (row[i] > limit) break;
      last = row[i];
      sum += last;
      seen.push(() => i + sum);
    }
    if (!(largest > last)) largest = last;
  }
  const mean = sum / 2 + 1;
  const text = `sum
  ${mean * 2}`;
  log(text, largest, seen.map((get) => get()));
  return sum;
}
function rescue(fail) {
  let stage = "start";
  var kept;
  try {
    stage = "opened";
    if (fail) throw new Error("no");
    kept = next();
    stage = "done";
  } catch (error) {
    log(stage, error.message);
    stage = "failed";
  } finally {
    log(stage, kept);
  }
  switch (stage) {
    case "done":
      kept += 1;
    case "failed":
      var note = `${kept}!`;
      break;
    default:
      note = "?";
  }
  log(hoisted(), note, arguments.length);
  function hoisted() {
    return stage;
  }
}
function order(box) {
  let count = 0;
  const bump = () => (count += box.step++);
  const before = count;
  const step = box.step;
  bump();
  count *= 2;
  const first = next();
  const second = next();
  log(second - first, before, step, count);
  const lazy = next();
  log(count > 99 && lazy);
  const list = [];
  list.push(calls);
  const negative = -count;
  const either = box.none ?? 0;
  const short = { list, size: 1 -negative, power: negative ** 2, pick: either || 5 };
  log(short);
  let late = 1;
  const peek = () => late;
  late = 2;
  log(peek());
  let previous;
  do {
    if (previous) log(previous);
    previous = count--;
  } while (count > 0);
}
class Cart {
  #items = [2];
  static made = 0;
  constructor() {
    Cart.made++;
    this.rate = 3;
  }
  get size() {
    return this.#items.length;
  }
  async add(price) {
    const pending = Promise.resolve(price);
    const cost = (await pending) * this.rate;
    log(pending instanceof Promise);
    const push = this.#items.push;
    push.call(this.#items, cost);
    if (cost > 5) {
      return this.size;
    }
    return -1;
  }
}
const plain = {
  base: 4,
  twice() {
    const base = this.base;
    const inner = function () {
      return base;
    };
    return inner() * 2;
  },
};
log(totals([[1, 2], [3, -1, 4], [9, 1]], 5));
rescue(true);
rescue(false, 1);
order({ step: 1 });
const cart = new Cart();
log(await cart.add(1), await cart.add(2), plain.twice(), calls);
"#;

const PYTHON: &str = r#"import asyncio
from contextlib import suppress

calls = 0
LIMIT = 2 + 3

def count():
    global calls
    calls += 1
    return calls

def totals(rows):
    """Adds up."""
    total = 0
    getters = []
    for row in rows:
        for cell in row:
            if cell < 0:
                break
            last = cell
            total += cell * LIMIT
            getters.append(lambda: cell + total)
        else:
            print("whole", last)
    text = """sum
    is"""
    squares = [n * n for n in range(total) if (odd := n % 2)]
    lazy = (n + total for n in squares[:2])
    total = -total
    power = -total
    print(text, odd, [get() for get in getters], list(lazy), power ** 2)
    return total

def rescue(fail):
    stage = "start"
    try:
        stage = "opened"
        if fail:
            raise ValueError("no")
        kept = count()
    except ValueError as error:
        print(stage, error)
        stage = "failed"
    else:
        print(kept)
    finally:
        print(stage)
    with suppress(KeyError):
        stage = "looking"
        stage = {}[stage]
    if fail:
        maybe = 1
    print(stage)
    if fail:
        print(maybe)
    match stage, fail:
        case (word, True):
            size = len(word)
        case _:
            size = 0
    del stage
    print(f"{size:>3}")

def order(items):
    tally = 0
    def bump():
        nonlocal tally
        tally += 1
        items.append(tally)
    before = tally
    joined = items + items
    bump()
    tally *= 2
    first = count()
    second = count()
    print(second - first, before, joined, tally)
    pair = tally, before
    either = tally or 1
    print(pair, not either, either + 1)
    previous = None
    while tally:
        print(previous)
        previous = tally
        tally -= 1

class Base:
    def cost(self, price):
        return price + 1

class Cart(Base):
    def __init__(self):
        self.__rate = 3

    def cost(self, price):
        base = super().cost(price)
        scaled = base * self.__rate
        return scaled

    @classmethod
    async def make(cls, price):
        await asyncio.sleep(0)
        cart = cls()
        if price > 1:
            return cart.cost(price)
        return None

def numbers():
    start = count()
    yield start
    yield 2

print(totals([[1, 2], [3, -1, 4]]))
for flag in (True, False):
    rescue(flag)
order([7])
print(asyncio.run(Cart.make(2)), list(numbers()), calls)
"#;

/// Each runs the programs on its input, and ends the output of each with a NUL.
const NODE_RUNNER: &str = r#"(async () => {
  const Program = (async () => {}).constructor;
  for (const text of require("fs").readFileSync(0, "utf8").split("\0")) {
    try { await Program(text)(); } catch (error) { console.log("FAILED", error.message); }
    process.stdout.write("\0");
  }
})()"#;
const PYTHON_RUNNER: &str = "import sys
for text in sys.stdin.read().split('\\0'):
    try: exec(text, {})
    except Exception as error: print('FAILED', repr(error))
    print(end='\\0')";

/// Returns how many ranges were extracted, and how many variables inlined.
fn check(file: &str, sample: &str, runner: [&str; 3]) -> [usize; 2] {
    let (mut source, nothing_known) = (parse(file, sample).unwrap(), Findings::new());
    let (lines, mut programs, mut ranges) = (sample.lines().count(), vec![sample.to_owned()], 0);
    for (first, last) in
        (1..=lines).flat_map(|first| (first..=lines.min(first + 14)).map(move |last| (first, last)))
    {
        let plans = |source: &Source| Extraction::new(source, first..=last, "piece")?.plans(&Hovers::new());
        let weighed = managers_around(&source, first..=last)
            .and_then(|managers| weigh(&mut source, managers, &nothing_known, plans));
        if let Some(weighed) = weighed.ok().filter(|weighed| weighed.doubts.is_empty()) {
            ranges += 1;
            programs.extend(weighed.plan.into_iter().map(|plan| plan.text));
        }
    }
    let names =
        sample.match_indices(" = ").map(|(at, _)| sample[..at].trim_end_matches(char::is_alphabetic).len());
    let inlined = names.filter_map(|offset| inline(&mut source, offset, &nothing_known).ok());
    let inlined = Vec::from_iter(inlined.filter(|inlined| inlined.doubts.is_empty()));
    programs.extend(inlined.iter().map(|inlined| inlined.plan.text.clone()));

    let mut child = Command::new(runner[0])
        .args(&runner[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(programs.join("\0").as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let outputs = Vec::from_iter(output.split_terminator('\0'));
    assert_eq!(outputs.len(), programs.len());
    assert!(outputs[0].lines().count() > 10 && !outputs[0].contains("FAILED"), "{}", outputs[0]);
    for (program, output) in programs.iter().zip(&outputs) {
        assert_eq!(*output, outputs[0], "{program}");
    }
    [ranges, inlined.len()]
}

#[test]
fn javascript_prints_the_same() {
    let [ranges, variables] = check("a.js", SCRIPT, ["node", "-e", NODE_RUNNER]);
    assert!(ranges >= 200 && variables >= 6, "{ranges} ranges, {variables} variables");
}

#[test]
fn python_prints_the_same() {
    let [ranges, variables] = check("a.py", PYTHON, ["python3", "-c", PYTHON_RUNNER]);
    assert!(ranges >= 140 && variables >= 6, "{ranges} ranges, {variables} variables");
}
