use super::*;

#[test]
fn java_builds_a_catalog_from_constants_and_helpers() {
    let job = r#"package a;
import b.Conf;
import static b.Conf.env;
import java.util.*;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.jdbc.JdbcCatalog;
public class Job {
    public static void main(String[] args) {
        Map<String, String> p = new HashMap<>() {{ put("first", "1"); }};
        p.put(CatalogProperties.CATALOG_IMPL, JdbcCatalog.class.getName());
        p.put(CatalogProperties.URI, env("URI", "u"));
        p.putAll(Map.of("w", String.format("%s/%d", Conf.BUCKET, 2)));
        JdbcCatalog c = new JdbcCatalog();
        c.initialize(new Name("n").value(), p);
        LOG.info("done");
    }
}"#;
    let conf = r#"package b;
public class Conf {
    public static final String BUCKET = "s3://" + System.getenv().getOrDefault("HOST", "x");
    public static String env(String key, String other) {
        String value = System.getenv(key);
        return value == null || value.isBlank() ? other : value;
    }
}"#;
    check(
        &[("m/a/Job.java", job), ("n/b/Conf.java", conf), ("m/a/Name.java", "package a; record Name(String value) {}")],
        &[
            "jdbc.JdbcCatalog()",
            "JdbcCatalog.initialize(n, {first=1 catalog-impl=org.apache.iceberg.jdbc.JdbcCatalog uri=~u w=s3://db/2})",
        ],
    );
}

#[test]
fn java_texts_enums_and_lambdas() {
    let job = r#"class Job {
    enum Layer { RAW("r"), GOLD("g"); final String db; Layer(String db) { this.db = db; } }
    @Getter static class Conf { private String table = "t"; }
    static String pick(Layer layer) { switch (layer) { case RAW: return "no"; default: return layer.db; } }
    public static void main(String[] args) throws Exception {
        ParameterTool options = ParameterTool.fromArgs(args);
        Properties file = new Properties();
        try (InputStream in = Job.class.getResourceAsStream("/job.properties")) { file.load(in); }
        use("""
            a %s
              b""".formatted(pick(Layer.GOLD)), new StringBuilder("x").append(new Conf().getTable()).toString());
        use(options.get("uri", "u"), file.getProperty("k"), Optional.ofNullable(System.getenv("A")).orElse("a"));
        List.of("p", "q").forEach(name -> use(name));
    }
}"#;
    check(
        &[("src/main/java/Job.java", job), ("src/main/resources/job.properties", "k=v")],
        &["use(a g\n  b, xt)", "use(~u, v, ~a)", "use(p)", "use(q)"],
    );
}

#[test]
fn java_methods_that_nothing_calls_share_an_instance() {
    let sink = r#"class Sink extends RichSinkFunction<Row> {
    private final String table; private Catalog catalog;
    Sink(String table) { this.table = table; }
    public void invoke(Row row) { catalog.loadTable("db." + table); }
    public void open(Configuration c) { catalog = new RESTCatalog(); }
}"#;
    check(&[("Sink.java", sink)], &["RESTCatalog()", "RESTCatalog.loadTable(db.<unknown>)"]);
}

#[test]
fn scala_objects_traits_and_interpolation() {
    let job = r#"package a
import a.util.{Names, Session}
object Job extends App with Session {
  case class Target(db: String, table: String = "t")
  val target = Target(Names.Db)
  val kind = sys.env.get("HOST") match {
    case Some(host) => host
    case None => "none"
  }
  spark.sql(s"""a ${target.db}.${target.table}
    |$kind""".stripMargin)
  for (name <- Seq("x")) df.writeTo(name).append
}"#;
    let util = r#"package a.util
object Names { val Db = sys.env.getOrElse("DB", "d") }
trait Session {
  val conf = Map("k" -> classOf[org.x.Y].getName) ++ Map("l" -> "w")
  lazy val spark = conf.foldLeft(SparkSession.builder) { case (b, (k, v)) => b.config(k, v) }.getOrCreate
}"#;
    check(
        &[("a/Job.scala", job), ("a/util/all.scala", util)],
        &[
            "builder.config(k, org.x.Y)",
            "config.config(l, w)",
            "config.getOrCreate()",
            "getOrCreate.sql(~a d.t\ndb)",
            "df.writeTo(x)",
            "writeTo.append()",
        ],
    );
}

const APPLICATION: [(&str, &str); 3] = [
    (
        "src/main/resources/application.yml",
        "lake:\n  catalog-uri: http://${HOST}/${lake.path}\n  path: ${LAKE_DIR:p}\n  extra:\n    a.b: c",
    ),
    ("src/main/resources/application-dev.properties", "lake.db=d"),
    ("src/main/resources/application-prod.yml", "lake:\n  db: p"),
];

#[test]
fn spring_injects_each_profile_and_shares_beans() {
    let service = r#"@Service class Reader {
    @Value("${lake.db}") String db; @Value("${lake.table:t}") String table; @Autowired Catalog catalog;
    void read() { catalog.loadTable(db, table); }
}"#;
    let beans = r#"@Configuration class Beans { @Bean Catalog catalog(Lake lake) { return open(lake.catalogUri(), lake.extra()); } }"#;
    let lake =
        r#"@ConfigurationProperties(prefix = "lake") record Lake(String catalogUri, Map<String, String> extra) {}"#;
    let code = [
        ("src/main/java/Reader.java", service),
        ("src/main/java/Beans.java", beans),
        ("src/main/java/Lake.java", lake),
    ];
    check(
        &[&code[..], &APPLICATION].concat(),
        &["open(~http://db/p, {a.b=c})", "if [dev] open.loadTable(d, ~t)", "if [prod] open.loadTable(p, ~t)"],
    );
}

#[test]
fn a_loader_that_names_its_file_by_a_variable_reads_each_profile() {
    let job = r#"class Job {
    static class Root { Lake lake; }
    static class Lake { String db; String table = "t"; }
    public static void main(String[] args) {
        String text = new String(Job.class.getResourceAsStream("application-" + args[0] + ".yml").readAllBytes());
        Root root = new Yaml(new Constructor(Root.class)).load(Text.substitute(text));
        use(root.lake.db, root.lake.table);
    }
}"#;
    let events = evaluate(&[&[("src/main/java/Job.java", job)][..], &APPLICATION].concat()).events;
    let uses: Vec<_> = events.iter().map(line).filter(|line| line.contains("use(")).collect();
    assert_eq!(uses, ["if [dev] use(d, t)", "if [prod] use(p, t)"]);
}

#[test]
fn typesafe_config_is_read_from_resources() {
    let job = r#"object Job extends App { val lake = ConfigFactory.load().getConfig("lake"); use(lake.getString("uri"), lake.getString("db")) }"#;
    let conf = "lake {\n  uri = \"http://a\" // local\n  uri = ${?URI}\n  db: d\n}";
    check(&[("src/main/scala/Job.scala", job), ("src/main/resources/application.conf", conf)], &["use(~http://a, d)"]);
}

#[test]
fn an_interface_is_each_of_its_few_implementations() {
    let files = [
        ("Job.java", "class Job { void run(Names names) { use(names.db()); } }"),
        ("Names.java", "interface Names { String db(); }"),
        ("A.java", "class A implements Names { public String db() { return \"a\"; } }"),
        ("B.java", "class B implements Names { public String db() { return \"b\"; } }"),
    ];
    check(&files, &["use(a|b)"]);
}

#[test]
fn counted_loops_enum_values_and_copies() {
    let java = r#"class Job {
    enum Layer { RAW, GOLD }
    public static void main(String[] args) {
        String[] words = {"--db", "d"};
        for (int i = 0; i < words.length; i++) if (words[i].equals("--db")) use(words[++i]);
        for (Layer layer : Layer.values()) use(layer.name().toLowerCase());
        for (int i = 0; i < 9; ++i) use(i);
    }
}"#;
    check(&[("Job.java", java)], &["use(d)", "use(raw)", "use(gold)", "use(<unknown>)"]);
    let scala = "case class T(db: String, name: String)\nval t = T(\"d\", \"a\").copy(name = \"b\")\nuse(t.db, t.name)";
    check(&[("job.sc", scala)], &["use(d, b)"]);
}
