import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.MutableCapabilities;
import org.openqa.selenium.grid.data.DefaultSlotMatcher;
import org.openqa.selenium.json.Json;

/** Reads a line of JSON [stereotype, request] for each case, and prints the verdict of the Grid's own matcher. */
class Matcher {
  public static void main(String[] args) {
    var json = new Json();
    var matcher = new DefaultSlotMatcher();
    new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().forEach(line -> {
      List<Map<String, Object>> pair = json.toType(line, Json.LIST_OF_MAPS_TYPE);
      try {
        System.out.println(matcher.matches(new MutableCapabilities(pair.get(0)), new MutableCapabilities(pair.get(1))));
      } catch (NumberFormatException e) {
        // A version part beyond an int.
        System.out.println("throws");
      }
    });
  }
}
