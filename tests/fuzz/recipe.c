#include "fuzz.h"

#include "train/recipe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error err;
    char *text = changeable_copy(data, size);
    for (size_t i = 0; i < size; i++) // includes stay in the scratch folder, and off stdin
        text[i] = text[i] == '/' ? '_' : text[i];
    as_file(text, size);
    free(text);
    Recipe recipe = recipe_default();
    if (recipe_read(&recipe, "./input", NULL, &err) && recipe_complete(&recipe, &err))
        free(recipe_text(&recipe, &err));
    recipe_free(&recipe);
    return 0;
}
