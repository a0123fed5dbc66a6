import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import javax.lang.model.element.*;
import javax.lang.model.type.*;
import javax.lang.model.util.*;
import javax.tools.*;

/**
 * Prints what javac takes each name in a project's code for. The arguments are the project's directory and its
 * class path. Each line is `error FILE LINE CODE`, or `name FILE LINE COLUMN NAME SYMBOL KIND DECLARES`, with tabs.
 * A class and its constructors are one symbol, and so are methods that override one another. The symbol is `?` where
 * javac resolves nothing.
 */
public class Attribution extends TreePathScanner<Void, Void> {
    record Name(String place, String text, Element element, boolean declares) {}

    final Path root;
    final Trees trees;
    final Elements elements;
    final Types types;
    final List<Name> names = new ArrayList<>();
    final List<TypeElement> classes = new ArrayList<>();
    final Set<Element> declared = new HashSet<>();
    final Map<Element, Element> joined = new HashMap<>();
    CompilationUnitTree unit;
    String text;

    Attribution(Path root, JavacTask task) {
        this.root = root;
        trees = Trees.instance(task);
        elements = task.getElements();
        types = task.getTypes();
    }

    public static void main(String[] arguments) throws IOException {
        var root = Path.of(arguments[0]);
        var compiler = ToolProvider.getSystemJavaCompiler();
        var diagnostics = new DiagnosticCollector<JavaFileObject>();
        var sources = Files.walk(root)
                .filter(file -> file.toString().endsWith(".java") && !file.endsWith("module-info.java"))
                .sorted()
                .toList();
        var manager = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        var options = List.of("-proc:none", "-Xmaxerrs", "100000", "-XDshould-stop.ifError=FLOW", "-cp", arguments[1]);
        var files = manager.getJavaFileObjectsFromPaths(sources);
        var task = (JavacTask) compiler.getTask(null, manager, diagnostics, options, null, files);
        var units = task.parse();
        task.analyze();

        var out = new StringBuilder();
        for (var found : diagnostics.getDiagnostics()) {
            if (found.getKind() == Diagnostic.Kind.ERROR) {
                var file = found.getSource() == null ? root : Path.of(found.getSource().toUri());
                out.append("error\t%s\t%d\t%s\n".formatted(root.relativize(file), found.getLineNumber(), found.getCode()));
            }
        }
        var attribution = new Attribution(root, task);
        for (var unit : units) {
            attribution.unit = unit;
            attribution.text = unit.getSourceFile().getCharContent(true).toString();
            attribution.scan(unit, null);
        }
        attribution.classes.forEach(attribution::joinOverrides);
        attribution.print(out);
        System.out.write(out.toString().getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }

    void print(StringBuilder out) {
        var numbers = new HashMap<Element, Integer>();
        for (var name : names) {
            var element = name.element;
            var isUnknown = element == null || element.asType().getKind() == TypeKind.ERROR;
            var symbol = isUnknown ? "?" : numbers.computeIfAbsent(leader(element), key -> numbers.size()).toString();
            var kind = isUnknown ? "?" : element.getKind().toString();
            out.append(String.join("\t", "name", name.place, name.text, symbol, kind, name.declares + "\n"));
        }
    }

    Element leader(Element element) {
        var leader = element.getKind() == ElementKind.CONSTRUCTOR ? element.getEnclosingElement() : element;
        while (joined.containsKey(leader)) {
            leader = joined.get(leader);
        }
        return leader;
    }

    /** Two methods that a class has from anywhere are one if either's signature covers the other's there. */
    void joinOverrides(TypeElement type) {
        var methods = new HashMap<String, List<ExecutableElement>>();
        var pending = new ArrayDeque<TypeMirror>(List.of(type.asType()));
        var seen = new HashSet<Element>();
        while (!pending.isEmpty()) {
            var next = pending.pop();
            if (next.getKind() == TypeKind.DECLARED && seen.add(types.asElement(next))) {
                pending.addAll(types.directSupertypes(next));
                for (var method : ElementFilter.methodsIn(types.asElement(next).getEnclosedElements())) {
                    if (declared.contains(method) && Collections.disjoint(method.getModifiers(), Set.of(Modifier.STATIC, Modifier.PRIVATE))) {
                        methods.computeIfAbsent(method.getSimpleName().toString(), key -> new ArrayList<>()).add(method);
                    }
                }
            }
        }
        for (var namesakes : methods.values()) {
            for (var a : namesakes) {
                for (var b : namesakes) {
                    var isOne = elements.overrides(a, b, type) || types.isSubsignature(asMember(type, a), asMember(type, b));
                    if (isOne && a.getEnclosingElement() != b.getEnclosingElement() && leader(a) != leader(b)) {
                        joined.put(leader(a), leader(b));
                    }
                }
            }
        }
    }

    ExecutableType asMember(TypeElement type, ExecutableElement method) {
        return (ExecutableType) types.asMemberOf((DeclaredType) type.asType(), method);
    }

    int start(Tree tree) {
        return (int) trees.getSourcePositions().getStartPosition(unit, tree);
    }

    int end(Tree tree) {
        return tree == null ? -1 : (int) trees.getSourcePositions().getEndPosition(unit, tree);
    }

    /** What the compiler made up has no text. */
    void note(int at, CharSequence name, Element element, boolean declares) {
        if (at >= 0 && !name.isEmpty() && text.startsWith(name.toString(), at)) {
            var line = unit.getLineMap().getLineNumber(at);
            var column = at - unit.getLineMap().getStartPosition(line) + 1;
            var file = root.relativize(Path.of(unit.getSourceFile().toUri()));
            names.add(new Name(file + "\t" + line + "\t" + column, name.toString(), element, declares));
        }
    }

    void noteEnd(Tree tree, CharSequence name) {
        note(end(tree) - name.length(), name, trees.getElement(getCurrentPath()), false);
    }

    /** A tree does not tell where its name is, so that is the first such word after what comes before it. */
    void declare(Tree tree, CharSequence name, Tree... before) {
        var from = Math.max(start(tree), Arrays.stream(before).mapToInt(this::end).max().orElse(0));
        var word = Pattern.compile("//.*|/\\*(?s:.*?)\\*/|(?<![\\w$])(" + Pattern.quote(name.toString()) + ")(?![\\w$])").matcher(text);
        var element = trees.getElement(getCurrentPath());
        declared.add(element);
        if (end(tree) > from && from >= 0 && !name.isEmpty()) {
            word.region(from, end(tree)).results().filter(found -> found.group(1) != null).findFirst()
                    .ifPresent(found -> note(found.start(), name, element, true));
        }
    }

    @Override
    public Void visitClass(ClassTree tree, Void unused) {
        if (trees.getElement(getCurrentPath()) instanceof TypeElement type) {
            classes.add(type);
        }
        declare(tree, tree.getSimpleName(), tree.getModifiers());
        return super.visitClass(tree, unused);
    }

    @Override
    public Void visitMethod(MethodTree tree, Void unused) {
        var owner = (ClassTree) getCurrentPath().getParentPath().getLeaf();
        declare(tree, tree.getReturnType() == null ? owner.getSimpleName() : tree.getName(), tree.getModifiers(), tree.getReturnType());
        return super.visitMethod(tree, unused);
    }

    @Override
    public Void visitVariable(VariableTree tree, Void unused) {
        // In `int a[]`, the type ends after the name.
        var type = tree.getType() instanceof ArrayTypeTree ? null : tree.getType();
        declare(tree, tree.getName(), tree.getModifiers(), type);
        return super.visitVariable(tree, unused);
    }

    @Override
    public Void visitIdentifier(IdentifierTree tree, Void unused) {
        // `super(…)` leads to a constructor, but does not name its class.
        if (!Set.of("this", "super").contains(tree.getName().toString())) {
            noteEnd(tree, tree.getName());
        }
        return null;
    }

    @Override
    public Void visitMemberReference(MemberReferenceTree tree, Void unused) {
        noteEnd(tree, tree.getName());
        return super.visitMemberReference(tree, unused);
    }

    @Override
    public Void visitMemberSelect(MemberSelectTree tree, Void unused) {
        var name = tree.getIdentifier();
        var isStaticImport = getCurrentPath().getParentPath().getLeaf() instanceof ImportTree statement && statement.isStatic();
        if (isStaticImport && trees.getElement(new TreePath(getCurrentPath(), tree.getExpression())) instanceof TypeElement owner) {
            // It names every static member that is called so.
            for (var member : elements.getAllMembers(owner)) {
                if (member.getSimpleName().equals(name) && member.getModifiers().contains(Modifier.STATIC)) {
                    note(end(tree) - name.length(), name, member, false);
                }
            }
        } else {
            noteEnd(tree, name);
        }
        return super.visitMemberSelect(tree, unused);
    }
}
