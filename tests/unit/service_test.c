#include "folder.h"

#include "base/file_roles.h"
#include "base/memory.h"
#include "base/random.h"
#include "service/recorder.h"
#include "service/user_command.h"

static void random_text(Random *random, const char *alphabet, char *text, int length) {
    for (int i = 0; i < length; i++)
        text[i] = alphabet[random_below(random, strlen(alphabet))];
    text[length] = '\0';
}

// The caller frees the settings.
static bool read_settings(ListenSettings *settings, const char *text, Error *err) {
    file_roles_clear();
    put_file("hall.conf", text);
    listen_settings_init(settings);
    return listen_settings_complete(settings, &(Command){.options = settings->options}, "hall.conf",
                                    err);
}

static void any_password_reads_back_from_between_quotes(void **state) {
    (void)state;
    Random random = random_seeded(1);
    for (int i = 0; i < 300; i++) {
        char password[24], text[200];
        random_text(&random, "ab #='\\;$\t", password, 1 + (int)random_below(&random, 20));
        snprintf(text, sizeof text,
                 "mqtt-host=h # c\r\nMQTT_User = u\n\n mqtt-password = \"%s\" \n", password);
        ListenSettings settings;
        Error err;
        assert_ok(read_settings(&settings, text, &err), err);
        assert_string_equal(settings.mqtt.password, password);
        assert_string_equal(settings.mqtt.host, "h");
        assert_string_equal(settings.name, "hall");
        listen_settings_free(&settings);
    }
}

static void no_damaged_file_is_quoted_with_its_password(void **state) {
    (void)state;
    Random random = random_seeded(2);
    int refused = 0;
    for (int i = 0; i < 1000; i++) {
        char text[] =
            "url = rtsp://u:Secret1@h/?a=b\nmqtt-host = h\nmqtt-user = u\nmqtt-password = Secret1\n";
        for (int change = 0; change < 3; change++)
            text[random_below(&random, sizeof text - 1)] = "=#\n \"\xff"[random_below(&random, 6)];
        ListenSettings settings;
        Error err = {""};
        refused += !read_settings(&settings, text, &err);
        assert_null(strcasestr(err.text, "secret1"));
        listen_settings_free(&settings);
    }
    assert_in_range(refused, 100, 990);
}

static void quoted_words_read_back(void **state) {
    (void)state;
    Random random = random_seeded(3);
    for (int i = 0; i < 300; i++) {
        char words[3][10], text[64];
        random_text(&random, "a \"\\$\t", words[0], (int)random_below(&random, 9));
        random_text(&random, "a '\\;{", words[1], (int)random_below(&random, 9));
        random_text(&random, "a\\;{#", words[2], 1 + (int)random_below(&random, 8));
        snprintf(text, sizeof text, " '%s'\t\"%s\"  %s", words[0], words[1], words[2]);
        UserCommand command = {0};
        Error err;
        assert_ok(user_command_init(
                      &command, &(ListenSettings){.command = text, .command_on = "onset"}, &err),
                  err);
        assert_int_equal(command.words.count, 3);
        for (int w = 0; w < 3; w++)
            assert_string_equal(command.words.items[w], words[w]);
        user_command_free(&command);
    }
}

static void messages_lose_addresses_and_passwords(void **state) {
    (void)state;
    const char *url = "rtsp://me:p w.@camera/key123?token=t";
    static const char *const CASES[][2] = {
        {"[concat @ 0x55] Impossible to open 'rtsp://me:p w.@camera/key123?token=t'",
         "Impossible to open 'rtsp://..."},
        {"Connection to tcp://camera:554/key123 failed: refused",
         "Connection to tcp://... failed: refused"},
        {"bad p w. here, p w. there", "bad ... here, ... there"},
        {"401 Unauthorized", "401 Unauthorized"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(recorder_message(CASES[i][0], url).text, CASES[i][1]);
    assert_non_null(strchr(recorder_message("a.b", "rtsp://me:.@camera").text, 'b'));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_password_reads_back_from_between_quotes),
        cmocka_unit_test(no_damaged_file_is_quoted_with_its_password),
        cmocka_unit_test(quoted_words_read_back),
        cmocka_unit_test(messages_lose_addresses_and_passwords),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_new_folder);
}
