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
    check(&[("Sink.java", sink)], &["? RESTCatalog()", "? RESTCatalog.loadTable(db.<unknown>)"]);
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
