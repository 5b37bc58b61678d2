<!-- The real Selenium Grid that the end-to-end tests and the benchmark run. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>selenium-grid-scaler</groupId>
  <artifactId>test-grid</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-grid</artifactId>
      <version>4.48.0</version>
    </dependency>
  </dependencies>
</project>
